"""A part of each day, between clock times or the sun's events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import count
from typing import NamedTuple, Self

from trapd.days import day_of, moment
from trapd.timetable.sun import Crossing, Place, SunEvent, crossing
from trapd.units import parse_duration

_MAX_OFFSET = timedelta(hours=12)


def parse_clock(text: str) -> time:
    typed = re.fullmatch(r"(\d\d?)[:.](\d\d)(?::00)?\s*([ap]m)?", text.strip().lower())
    if typed:
        hour, minute, half = int(typed[1]), int(typed[2]), typed[3]
        if minute < 60 and (1 <= hour <= 12 if half else (hour, minute) <= (24, 0)):
            return time(hour % 12 + 12 * (half == "pm") if half else hour % 24, minute)
    raise ValueError(f'{text!r} is not a time of day; write it like "06:30" or "18:00"')


@dataclass(frozen=True)
class Mark:
    """One end of a window: "21:30", "dusk" or "sunrise+1h"."""

    anchor: time | SunEvent
    offset: timedelta = timedelta(0)

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.strip()[:1].isdigit():
            return cls(parse_clock(text))
        typed = re.fullmatch(rf"({'|'.join(SunEvent)})\s*(?:([+-])(.+))?", text.strip().lower())
        if not typed:
            raise ValueError(
                f'{text!r} is not a time; write "21:30", or dawn, sunrise, sunset or dusk '
                'with any offset, like "dusk-30m"'
            )
        offset = parse_duration(typed[3] or "0s")
        if offset > _MAX_OFFSET:
            raise ValueError(f"the offset in {text!r} is over the limit of 12 hours")
        return cls(SunEvent(typed[1]), -offset if typed[2] == "-" else offset)

    @property
    def follows_the_sun(self) -> bool:
        return isinstance(self.anchor, SunEvent)

    @property
    def usual_hour(self) -> float:
        if isinstance(self.anchor, SunEvent):
            return 18 if self.anchor.in_the_evening else 6
        return self.anchor.hour + self.anchor.minute / 60

    def on(self, day: date, place: Place) -> Crossing:
        if isinstance(self.anchor, SunEvent):
            when, stays_light = crossing(self.anchor, day, place)
            return Crossing(when + self.offset, stays_light)
        return Crossing(moment(day, self.anchor, place.zone), stays_light=False)


class Opening(NamedTuple):
    start: datetime
    end: datetime
    never_dark: bool  # it was meant for a night that does not come


@dataclass(frozen=True)
class Window:
    start: Mark
    end: Mark
    place: Place

    def openings(self, around: datetime) -> Iterator[Opening]:
        """One for each day, endlessly, from early enough to include any that holds `around`."""
        first_day = day_of(around, self.place.zone) - timedelta(days=2)
        waits_for_dark = _is_evening(self.start) or (
            self.end.follows_the_sun and not _is_evening(self.end)
        )
        for day in (first_day + timedelta(days=n) for n in count()):
            start = self.start.on(day, self.place)
            end = self.end.on(day + timedelta(days=self._ends_next_day), self.place)
            never_dark = waits_for_dark and (start.stays_light or end.stays_light)
            yield Opening(start.time, max(start.time, end.time), never_dark)

    def current_or_next(self, when: datetime) -> Opening:
        return next(opening for opening in self.openings(when) if opening.end >= when)

    def holds(self, when: datetime) -> bool:
        return self.current_or_next(when).start <= when

    @property
    def _ends_next_day(self) -> bool:
        """Settled once for the year: "dusk until 22:00" must not last 23 hours in June."""
        start, end = self.start, self.end
        in_one_half = (start.usual_hour >= 12) == (end.usual_hour >= 12)
        if in_one_half and (start.follows_the_sun or end.follows_the_sun):
            return False
        return end.usual_hour <= start.usual_hour


def _is_evening(mark: Mark) -> bool:
    return isinstance(mark.anchor, SunEvent) and mark.anchor.in_the_evening
