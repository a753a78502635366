"""Reads a column of daily dates, however they are spelt, if there is only one way to."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import pairwise

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_ORDERS = "dmy", "mdy", "ymd"
_TIME_OF_DAY = re.compile(r"[ t,]+\d{1,2}:\d\d.*")


def read_dates(by_line: Mapping[int, str]) -> dict[int, date]:
    """The order of day, month and year is settled by the column as a whole."""
    readings, failures = [], []
    for order in _ORDERS:
        dates = {line: _date(text, order) for line, text in by_line.items()}
        if unread := [line for line, day in dates.items() if day is None]:
            failures.append(unread[0])
        else:
            readings.append({line: day for line, day in dates.items() if day})
    if not readings:
        line = max(failures)
        raise ValueError(f"line {line}: {by_line[line]!r} is not a date; write it like 2027-06-20")
    first, *rivals = [*filter(_runs_daily, readings)] or readings
    for rival in rivals:
        for line in (line for line, day in first.items() if day != rival[line]):
            raise ValueError(
                f"line {line}: {by_line[line]} may be {first[line]} or {rival[line]}; "
                "write dates like 2027-06-20"
            )
    return first


def _runs_daily(dates: Mapping[int, date]) -> bool:
    steps = [(later - earlier).days for earlier, later in pairwise(sorted(dates.values()))]
    return steps.count(1) > len(steps) / 2


def _date(text: str, order: str) -> date | None:
    text = _TIME_OF_DAY.sub("", text[:60].lower())
    numbers = re.findall(r"\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    named = [number for number, name in enumerate(_MONTHS, 1) if name in text]
    with suppress(ValueError, OverflowError):
        parts = dict(zip(order.replace("m", "") if named else order, numbers, strict=True))
        year = int(parts["y"]) + 2000 * (len(parts["y"]) == 2)
        day = date(year, named[0] if named else int(parts["m"]), int(parts["d"]))
        return day if 1900 <= year < 2200 else None
    return None
