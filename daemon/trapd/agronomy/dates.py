"""Reads a column of dates, however they are spelt, provided that there is only one way to."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_TIME_OF_DAY = re.compile(r"[ t,]+\d{1,2}:\d\d.*")


def read_dates(by_line: Mapping[int, str]) -> dict[int, date]:
    """Whether the day or the month comes first is settled by the column as a whole."""
    readings, failures = [], []
    for day_first in True, False:
        dates = {line: _date(text, day_first) for line, text in by_line.items()}
        if unread := [line for line, day in dates.items() if day is None]:
            failures.append(unread[0])
        else:
            readings.append({line: day for line, day in dates.items() if day})
    if not readings:
        line = max(failures)
        raise ValueError(f"line {line}: {by_line[line]!r} is not a date; write it like 2027-06-20")
    for line, day in readings[0].items():
        if day != readings[-1][line]:
            raise ValueError(
                f"line {line}: {by_line[line]} may be {day} or {readings[-1][line]}; "
                "write dates with the year first"
            )
    return readings[0]


def _date(text: str, day_first: bool) -> date | None:
    text = _TIME_OF_DAY.sub("", text[:60].lower())
    numbers = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    named = [number for number, name in enumerate(_MONTHS, 1) if name in text]
    with suppress(ValueError, IndexError, OverflowError):
        year_first = len(numbers[0]) == 4
        year = int(numbers.pop(0 if year_first else -1))
        parts = [*map(int, numbers)]
        month, day = named + parts if named or year_first or not day_first else parts[::-1]
        year += 2000 * (year < 100)
        return date(year, month, day) if 1900 <= year < 2200 else None
    return None
