"""Read dates and times, however they are spelled. An ambiguous date is never guessed.

Patterns find a day inside other text, such as a file's name or a task. A whole timestamp that is not
ISO 8601 goes to python-dateutil, which is too slow to import for the hook and guesses when text surrounds
the date.
"""

from __future__ import annotations

import re
import unicodedata
from datetime import date, datetime, timedelta
from typing import NamedTuple

from memtui.errors import BadInput
from memtui.text.sanitize import one_line

# Not from `calendar`, whose names follow the locale.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SHORT_MONTHS = ("May", "June", "July")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = (
    r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_GAP = r"(?: of |[-_.,/ ]{1,3})"
_SPELLINGS = (
    rf"{_YEAR} ?[-–_./ 년年] ?(?P<month>\d\d?) ?[-–_./ 월月] ?{_DAY}(?!\d)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=\D|$|\d{{4}}(?:\d\d)?(?!\d))",
    rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}(?!\d)",
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}(?!\d)",
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}(?!\d)",
    # With the year last, either order may be meant.
    rf"{_DAY}[-_./](?P<month>\d\d?)[-_./]{_YEAR}(?!\d)",
    rf"(?P<month>\d\d?)[-_./]{_DAY}[-_./]{_YEAR}(?!\d)",
)
_FIRST_AMBIGUOUS = 5
# In a sentence the year or the day may be missing.
_PARTIAL = rf"(?:\b{_DAY} (?:of )?)?\b{_MONTH}\b(?:\.? (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? {_YEAR}\b)?"
_PARTIAL_CJK = rf"(?:{_YEAR}[년年] ?)?(?P<month>\d\d?)[월月](?: ?(?P<day>\d\d?)[일日号])?"
_DAYS_AGO = {"yesterday": 1, "어제": 1, "昨天": 1, "그저께": 2, "前天": 2}
# What a person may type for some days, in lower case and without spaces.
_UNITS = {
    "day": "d|days?|일|天",
    "week": "w|wks?|weeks?|주일?|个?星期|周",
    "month": "m|mos?|months?|달|개월|个?月",
    "year": "y|yrs?|years?|년|해|年",
}
_UNIT = "(?:" + "|".join(f"(?P<{unit}>{names})" for unit, names in _UNITS.items()) + ")"
_COUNTS = {
    word: count
    for count, words in enumerate(
        ("a one 한 일 一", "two 두 两", "three 세 三", "four 네", "five 다섯", "six 여섯"), 1
    )
    for word in words.split()
}
_COUNT = rf"(?P<count>\d{{1,4}}|{'|'.join(_COUNTS)})"
_WHICH = {"this": 0, "이번": 0, "这": 0, "本": 0, "last": 1, "지난": 1, "저번": 1, "上": 1, "지지난": 2}
_NAMED = {
    **{word: ("day", ago) for word, ago in _DAYS_AGO.items()},
    **dict.fromkeys(("today", "now", "오늘", "今天"), ("day", 0)),
    **dict.fromkeys(("올해", "今年"), ("year", 0)),
    **dict.fromkeys(("작년", "去年"), ("year", 1)),
    "그제": ("day", 2),
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_KOREAN_WEEKDAYS = "월화수목금토일"
_ZONES = {"KST": 9 * 3600, "JST": 9 * 3600}
_EARLIEST_EPOCH = 100_000_000  # 1973: a smaller number is more likely a duration or a year
_FIRST_YEAR, _LAST_YEAR = 1900, 3000
_YEAR_3000 = 32_503_680_000


class Period(NamedTuple):
    """A day or a whole month, of one year or of any."""

    year: int | None
    month: int
    day: int | None


def days_in(text: str, *, leading: bool = False) -> list[date]:
    """The day that `text` names, or starts with. Two days mean that it can be read both ways."""
    if not re.search(_YEAR, text):
        return []
    find = re.match if leading else re.search
    spelled = unicodedata.normalize("NFC", text).lower()
    found: set[date] = set()
    for rank, spelling in enumerate(_SPELLINGS):
        if (match := find(r"(?<!\d)" + spelling, spelled)) and (day := _day(match)):
            found.add(day)
            if rank < _FIRST_AMBIGUOUS:
                break
    return sorted(found)


def period_in(sentence: str, today: date) -> Period | None:
    """The day or month that a sentence speaks of: whatever `days_in` reads, `4 May`, `5월`, `yesterday`."""
    if days := days_in(sentence):
        return Period(days[0].year, days[0].month, days[0].day) if len(days) == 1 else None
    if not sentence.isascii() and (match := re.search(_PARTIAL_CJK, sentence)):
        return _period(match)
    if any(month.title() in sentence for month in _MONTHS):
        for match in re.finditer(_PARTIAL, sentence, re.IGNORECASE):
            name = match["month"]
            # Without a number, "May I ..." and "ask Jan" name no month.
            if name.istitle() and (
                match[0] != name or (match.start() and (len(name) > 4 or name in _SHORT_MONTHS))
            ):
                return _period(match)
    for word, ago in _DAYS_AGO.items():
        if word in sentence.lower():
            return Period(*(today - timedelta(days=ago)).timetuple()[:3])
    return None


def _period(match: re.Match[str]) -> Period:
    year, month, day = match["year"], match["month"], match["day"] or match.groupdict().get("after")
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].casefold()) + 1
    return Period(int(year) if year else None, number, int(day) if day else None)


def _day(match: re.Match[str]) -> date | None:
    year, month, day = _period(match)
    try:
        return date(year or 0, month, day or 0)
    except ValueError:
        return None


def parse_time(value: object) -> float | None:
    """Seconds since the epoch, from ISO 8601 or epoch seconds or milliseconds. No zone means local time."""
    if isinstance(value, str):
        try:
            seconds = datetime.fromisoformat(value.strip()).timestamp()
        except (ValueError, OverflowError, OSError):
            return None
    elif isinstance(value, int | float) and not isinstance(value, bool):
        seconds = value / 1000 if _YEAR_3000 < value < _YEAR_3000 * 1000 else value
    else:
        return None
    return float(seconds) if 0 <= seconds <= _YEAR_3000 else None


def parse_written_time(value: object) -> float:
    """`parse_time` for a value that a person may have typed. Raises ValueError unless it means one time."""
    text = str(value).strip()[:80]
    if re.fullmatch(r"\d{9,13}(?:\.\d+)?", text) and float(text) >= _EARLIEST_EPOCH:
        seconds = parse_time(float(text))
    else:
        seconds = parse_time(text) or parse_time(_as_iso(text))
    if seconds is None:
        raise ValueError("is not a date")
    return seconds


def _as_iso(text: str) -> str | None:
    days = days_in(text)
    if len(days) > 1:
        raise ValueError("could be day/month or month/day; write YYYY-MM-DD")
    if not days:  # dateutil would fill in what is missing from today's date
        return None
    from dateutil import parser

    text = re.sub(r" ?[년年월月] ?", "-", text.upper()).replace("일", " ").replace("日", " ")
    text = re.sub(r"(오전|오후) ?([\d:.]+)", lambda m: f"{m[2]} {'AM' if m[1] == '오전' else 'PM'}", text)
    # dateutil reads GMT+9 as POSIX does, nine hours behind.
    text = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", text)
    try:
        parsed = parser.parse(text, tzinfos=_zone_offset)
        return parsed.isoformat() if parsed.date() == days[0] else None
    except (ValueError, OverflowError, KeyError):
        return None


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    """Raises KeyError for other abbreviations: CST and IST each stand for several zones."""
    return _ZONES[name] if name and offset is None else offset


def as_day(value: date | str) -> date:
    """The day that a caller means by a date, a time or `2031-05-04`."""
    if isinstance(value, datetime):
        return local_day(value.timestamp())
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise BadInput(f"the date must be a day like 2031-05-04, not {value!r}") from None


def days_meant(typed: str, today: date) -> tuple[date, date]:
    """The first and last day of what a person typed, such as `last month`, `30d`, `2031-05` or `지난주`."""
    text = " ".join(unicodedata.normalize("NFKC", typed[:80]).lower().split())
    text = re.sub(" ?(?:부터|까지)$", "", text)
    try:
        days = _counted_back(re.sub(r"[-_](?=[a-z])| ", "", text), today) or _on_calendar(text, today)
    except (ValueError, OverflowError):
        days = None
    if days and days[0].year >= _FIRST_YEAR and days[1].year < _LAST_YEAR:
        return days
    shown = repr(one_line(typed, 40))
    if len(both := days_in(text)) > 1:
        raise BadInput(f"{shown} could be {both[0]} or {both[1]}; write one of those")
    raise BadInput(
        f"{shown} is not a date; try {today}, {today:%Y-%m}, yesterday, 30d, '2 weeks ago' or 'last month'"
    )


def _counted_back(text: str, today: date) -> tuple[date, date] | None:
    if text in _NAMED:
        return _whole(*_NAMED[text], today)
    if match := re.fullmatch(f"({'|'.join(_WHICH)}){_UNIT}", text):
        return _whole(str(match.lastgroup), _WHICH[match[1]], today)
    if match := re.fullmatch(f"(last|past|최근|지난|最近)?{_COUNT}?{_UNIT}(?:ago|전|前)?", text):
        count = _COUNTS.get(match["count"]) or int(match["count"] or 1)
        # `2031년` is a year, and `5月` a month.
        if (match[1] or match["count"]) and not re.fullmatch(r"\d{4}[년年]|\d+月", text):
            day = _before(str(match.lastgroup), count, today)
            return day, today if match[1] else day
    name = re.sub("^(?:last|지난)", "", text)
    for number, weekday in enumerate(_WEEKDAYS):
        if name in (weekday, weekday[:3], f"{_KOREAN_WEEKDAYS[number]}요일"):
            return _whole("day", (today.weekday() - number) % 7 or 7 * (name != text), today)
    return None


def _on_calendar(text: str, today: date) -> tuple[date, date] | None:
    """Without a year, it is the latest such day or month that has begun."""
    if match := re.fullmatch(f"{_YEAR} ?[년年]?", text):
        return _whole("year", 0, date(int(match["year"]), 1, 1))
    if re.search(r"\d:\d", text):
        return _whole("day", 0, local_day(parse_written_time(text.upper())))
    if any(re.fullmatch(f"{spelling}[일日号.]?", text) for spelling in _SPELLINGS):
        return (days[0], days[0]) if len(days := days_in(text)) == 1 else None
    for spelling in (_PARTIAL, _PARTIAL_CJK, rf"{_YEAR}[-./ ] ?(?P<month>\d\d?)(?P<day>)"):
        if match := re.fullmatch(spelling, text):
            year, month, day = _period(match)
            year = year or today.year - ((month, day or 1) > (today.month, today.day))
            return _whole("month", 0, date(year, month, 1)) if day is None else (date(year, month, day),) * 2
    return None


def _before(unit: str, count: int, day: date) -> date:
    """A month before the 31st is the last day of a shorter month."""
    if unit in ("day", "week"):
        return day - timedelta(days=count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 - count * (12 if unit == "year" else 1), 12)
    return min(date(year, month + 1, 1) + timedelta(days=day.day - 1), _month_end(year, month + 1))


def _whole(unit: str, back: int, today: date) -> tuple[date, date]:
    """The calendar's day, week, month or year that is so many before today's. Weeks start on Monday."""
    day = _before(unit, back, today)
    if unit == "week":
        return day - timedelta(days=day.weekday()), day + timedelta(days=6 - day.weekday())
    if unit == "month":
        return day.replace(day=1), _month_end(day.year, day.month)
    return (date(day.year, 1, 1), date(day.year, 12, 31)) if unit == "year" else (day, day)


def _month_end(year: int, month: int) -> date:
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)


def local_day(seconds: float) -> date:
    return date.fromtimestamp(seconds)


def local_minute(seconds: float | None) -> str:
    """`2031-05-04 16:30`, or nothing when the time is unknown."""
    return "" if seconds is None else datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")
