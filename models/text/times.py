"""Time as whole milliseconds since the epoch, and its spellings."""

import re
from datetime import UTC, datetime, timedelta

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = (datetime(9999, 1, 1, tzinfo=UTC) - _EPOCH) // _MILLISECOND
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_DURATION = re.compile(r"(\d{1,12}(?:\.\d+)?) ?(ms|s|m|h|d|w)")
_SPELLINGS = "expected RFC 3339 (2026-03-02T09:00:00Z) or epoch milliseconds"


def parse_time(value: object) -> int:
    """Read RFC 3339 or epoch milliseconds. Raises ValueError for anything ambiguous."""
    if type(value) is int or type(value) is float:
        at = value
    elif isinstance(value, str):
        at = _parse_text(value.strip())
    else:
        raise ValueError(_SPELLINGS)
    if not 0 <= at <= _LATEST:
        raise ValueError(f"outside the years 1970 to 9998; {_SPELLINGS}")
    if 1_200_000_000 <= at < 4_200_000_000:
        raise ValueError("looks like epoch seconds; multiply by 1000 to get milliseconds")
    return int(at)


def _parse_text(text: str) -> int:
    if text.isdecimal() and 10 <= len(text) <= 20:
        return int(text)
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError(_SPELLINGS) from None
    if moment.tzinfo is None:
        raise ValueError("has no time zone; add Z or an offset such as +08:00")
    return (moment - _EPOCH) // _MILLISECOND


def format_time(at: int) -> str:
    return (_EPOCH + at * _MILLISECOND).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_duration(text: str) -> int | None:
    """`90s`, `10m` or `7d` in milliseconds, or None if the text is no duration."""
    match = _DURATION.fullmatch(text.strip())
    return round(float(match[1]) * _UNITS[match[2]]) if match else None


def format_duration(milliseconds: int) -> str:
    """The exact length, in the largest unit that divides it."""
    unit = next(unit for unit, size in _UNITS.items() if milliseconds % size == 0)
    return f"{milliseconds // _UNITS[unit]}{unit}" if milliseconds else "0s"


def parse_moment(text: str, now: int) -> int | None:
    """A point that a user names: `all` (None), `now`, `7d` ago, a date (midnight UTC) or a time."""
    text = text.strip()
    if text == "all":
        return None
    if text == "now":
        return now
    if (ago := parse_duration(text)) is not None:
        return max(0, now - ago)
    return parse_time(f"{text}T00:00Z" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else text)
