"""Each day's lowest and highest temperature, from a trap's sensor or a weather station's CSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta, tzinfo
from itertools import islice, pairwise
from typing import NamedTuple

from trapd.agronomy.dates import read_dates
from trapd.agronomy.degree_days import Extremes, Unit
from trapd.agronomy.record import Photo
from trapd.days import day_of, moment

Weather = dict[date, Extremes]  # in °C

_LONGEST_UNREAD = timedelta(hours=4)  # more, and the day's low or high may have been missed
_TITLE_ROWS = 50
_POSSIBLE = Extremes(-70, 57)  # °C
_NO_VALUE = {
    "",
    "-",
    "--",
    "na",
    "n/a",
    "nan",
    "null",
    "m",
    "-9999",
    "-999",
    "-999.9",
    "-99.9",
    "-99",
}
_HEADINGS = {
    "date": r"date|day|datum|fecha|time|datetime",
    "min": r"tn|(t|temp|temperature)?(min|minimum|low)(t|temp|temperature)?",
    "max": r"tx|(t|temp|temperature)?(max|maximum|high)(t|temp|temperature)?",
}
_FILLER = {"air", "daily", "m", "deg", "degrees"}
_UNITS = {"c": "C", "celsius": "C", "degc": "C", "f": "F", "fahrenheit": "F", "degf": "F"}


class _Layout(NamedTuple):
    delimiter: str
    line: int  # of the headings, from 0
    columns: list[int]  # date, min and max
    unit: Unit | None


def from_sensor(photos: Iterable[Photo], zone: tzinfo) -> Weather:
    """Only days that were read from end to end."""
    days: dict[date, list[Photo]] = {}
    for photo in photos:
        if photo.celsius is not None:
            days.setdefault(day_of(photo.time, zone), []).append(photo)
    weather = {}
    for day, read in days.items():
        start, end = (moment(day + timedelta(days=n), time(0), zone) for n in (0, 1))
        times = [start, *(photo.time for photo in read), end]
        if all(later - earlier <= _LONGEST_UNREAD for earlier, later in pairwise(times)):
            degrees = [photo.celsius for photo in read if photo.celsius is not None]
            weather[day] = Extremes(min(degrees), max(degrees))
    return weather


def from_csv(text: str, unit: Unit | None = None) -> Weather:
    """Raises `ValueError`, with the line at fault. A day without both values is left out."""
    lines = text.splitlines()
    layout = _find_layout(lines)
    if unit and layout.unit and unit is not layout.unit:
        raise ValueError(f"its headings say °{layout.unit}, but weather.unit is {unit}")
    if (unit := unit or layout.unit) is None:
        raise ValueError('its headings name no unit; set weather.unit to "C" or "F"')
    rows = dict(_rows(lines, layout))
    days = read_dates({line: cells[0] for line, cells in rows.items()})
    weather: Weather = {}
    for line, (_, *values) in rows.items():
        if _NO_VALUE.isdisjoint(value.lower() for value in values):
            extremes = _extremes(values, unit, line)
            if weather.setdefault(days[line], extremes) != extremes:
                raise ValueError(f"line {line}: {days[line]} comes twice; give one row a day")
    return weather


def _find_layout(lines: list[str]) -> _Layout:
    for number, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter))
            words = [re.findall("[a-z]+", cell.lower()) for cell in cells]
            names = ["".join(w for w in ws if w not in {*_FILLER, *_UNITS}) for ws in words]
            found = [
                [column for column, name in enumerate(names) if re.fullmatch(heading, name)]
                for heading in _HEADINGS.values()
            ]
            if all(found):
                dates, lows, highs = found
                below = "".join(lines[number + 1 : number + 2])  # it may be a row of units
                named = re.findall("[a-z]+", "" if re.search(r"\d", below) else below.lower())
                units = {_UNITS[w] for w in named + words[lows[0]] + words[highs[0]] if w in _UNITS}
                if len(lows) > 1 or len(highs) > 1 or len(units) > 1:
                    raise ValueError("it has several min or max columns or units; keep one of each")
                unit = Unit(units.pop()) if units else None
                return _Layout(delimiter, number, [dates[0], lows[0], highs[0]], unit)
    raise ValueError("it needs a row of headings with date, min and max")


def _rows(lines: list[str], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
    try:
        width = len(next(islice(reader, layout.line, None)))
        for row in reader:
            if any(map(str.strip, row[width:])):
                raise ValueError(f"line {reader.line_num} has more cells than there are headings")
            cells = [row[column].strip() if column < len(row) else "" for column in layout.columns]
            if re.search(r"\d", cells[0]) and any(cells[1:]):  # not a blank row, or one of totals
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _extremes(values: list[str], unit: Unit, line: int) -> Extremes:
    try:
        numbers = (float(v.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for v in values)
        low, high = map(unit.to_celsius, numbers)
    except ValueError:
        raise ValueError(f"line {line}: {' and '.join(values)} must be plain numbers") from None
    if not _POSSIBLE.low <= low <= high <= _POSSIBLE.high:
        raise ValueError(f"line {line}: {' and '.join(values)} cannot be a min and max in °{unit}")
    return Extremes(low, high)
