"""The day or month that a task names, as in "the migration of 4 May" or "yesterday's failure"."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import NamedTuple

from memtui.text.dates import MONTHS, month_number

_MONTH = "|".join(MONTHS)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DAYS_AGO = {"yesterday": 1, "어제": 1, "昨天": 1, "그저께": 2, "前天": 2}
# What happened is often talked about in the days that follow.
_AFTERWARDS = timedelta(days=7)


class When(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def closeness(self, other: date) -> float:
        """1 within the day or month, a half in the week after it, else 0."""
        try:
            first = date(self.year or other.year, self.month, self.day or 1)
            last = first if self.day else (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
        except (ValueError, OverflowError):
            return 0.0
        return 1.0 if first <= other <= last else 0.5 if timedelta() < other - last <= _AFTERWARDS else 0.0


def when_in(task: str, today: date) -> When | None:
    """Only the first line is read: pasted logs below it are full of dates that nobody means."""
    line = task.lstrip()[:300].partition("\n")[0]
    if iso := re.search(r"\b(\d{4})-(\d\d)-(\d\d)(?![T\d]| \d\d:)", line):
        return When(*map(int, iso.groups()))
    if not line.isascii() and (
        east := re.search(r"(?:(\d{4})[년年] ?)?(\d\d?)[월月](?: ?(\d\d?)[일日号])?", line)
    ):
        return When(_number(east[1]), int(east[2]), _number(east[3]))
    if any(month in line for month in MONTHS):
        pattern = rf"(?:\b{_DAY} (?:of )?)?\b({_MONTH})\b(?: {_DAY}\b)?(?:,? (\d{{4}})\b)?"
        for found in re.finditer(pattern, line):
            # "May I ..." names no month.
            if found.start() or found[0] != found[2]:
                return When(_number(found[4]), month_number(found[2]), _number(found[1] or found[3]))
    for word, days in _DAYS_AGO.items():
        if word in line.lower():
            return When(*(today - timedelta(days=days)).timetuple()[:3])
    return None


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None
