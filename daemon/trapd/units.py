"""Dates and durations, as people type and read them."""

import re
from contextlib import suppress
from datetime import date, timedelta

_SPELLINGS = {
    86400: ("d", "day", "days"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    60: ("m", "min", "mins", "minute", "minutes"),
    1: ("s", "sec", "secs", "second", "seconds"),
}
_SECONDS = {name: seconds for seconds, names in _SPELLINGS.items() for name in names}
_SECONDS |= dict.fromkeys(("w", "week", "weeks"), 7 * 86400)
_PART = r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*"
MAX_DURATION = timedelta(days=366)


def parse_date(text: str) -> date:
    with suppress(ValueError, OverflowError):
        year, month, day = map(int, re.split(r"[-/.]", text.strip()))
        if 1970 <= year < 2200:
            return date(year, month, day)
    raise ValueError(f"{text!r} is not a date with the year first, like 2027-06-20")


def parse_duration(text: str) -> timedelta:
    typed = text.strip().lower()
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART})+", typed) else []
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError(f'{text!r} is not a duration; write it like "30s", "15m", "1h30m" or "2d"')
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if seconds > MAX_DURATION.total_seconds():
        raise ValueError(f"{text!r} is over the limit of {MAX_DURATION.days} days")
    return timedelta(seconds=seconds)


def spoken(duration: timedelta) -> str:
    """The two largest units, as in "2h 5m"."""
    left = round(abs(duration.total_seconds()))
    parts: list[str] = []
    for seconds, (unit, *_) in _SPELLINGS.items():
        number, left = divmod(left, seconds)
        if number or parts:
            parts.append(f"{number}{unit}" if number else "")
    return " ".join(parts[:2]).strip() or "0s"
