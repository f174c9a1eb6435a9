"""Times as logs spell them, and the user's local days."""

from __future__ import annotations

from datetime import date, datetime

from memtui.errors import BadInput

_YEAR_3000 = 32_503_680_000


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


def as_day(value: date | str) -> date:
    """The day that a caller means by a date, a time or `2031-05-04`."""
    if isinstance(value, datetime):
        return local_day(value.timestamp())
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise BadInput(f"the date must be a day like 2031-05-04, not {value!r}") from None


def local_day(seconds: float) -> date:
    return date.fromtimestamp(seconds)


def local_minute(seconds: float | None) -> str:
    """`2031-05-04 16:30`, or nothing when the time is unknown."""
    return "" if seconds is None else datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")
