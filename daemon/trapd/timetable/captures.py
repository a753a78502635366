"""The times at which photos are due."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import islice
from typing import Protocol

from cronsim import CronSim

from trapd.days import NOON, moment
from trapd.timetable.windows import Window

_MISSED_PHOTOS_ALLOWED = 2
_SHORTEST_GAP = timedelta(hours=1)


class Timetable(Protocol):
    def next_after(self, when: datetime) -> datetime:
        """The first time due that is later than `when`, in UTC."""


@dataclass(frozen=True)
class Interval:
    every: timedelta
    zone: tzinfo

    def next_after(self, when: datetime) -> datetime:
        # Counted from a noon, so that a restart shifts nothing and a daily photo has daylight.
        origin = moment(date(2024, 1, 1), NOON, self.zone)
        return origin + ((when - origin) // self.every + 1) * self.every


@dataclass(frozen=True)
class WindowedInterval:
    every: timedelta
    window: Window

    def next_after(self, when: datetime) -> datetime:
        # A window that shrinks to nothing still has its first photo, so the trap is never silent.
        for start, end, _ in self.window.openings(when):
            due = start + max(0, (when - start) // self.every + 1) * self.every
            if due <= end:
                return due
        raise AssertionError("openings are endless")


@dataclass(frozen=True)
class Cron:
    """As Debian's cron: a fixed time runs once on the days when the clocks skip or repeat it."""

    lines: tuple[str, ...]
    zone: tzinfo

    def next_after(self, when: datetime) -> datetime:
        local = when.astimezone(self.zone)
        return min(
            next(due for time in CronSim(line, local) if (due := time.astimezone(UTC)) > when)
            for line in self.lines
        )


def upcoming(timetable: Timetable, after: datetime) -> Iterator[datetime]:
    while True:
        after = timetable.next_after(after)
        yield after


def watch_ends(timetable: Timetable, last_good: datetime) -> datetime:
    """With no good photo by this time, the wait since `last_good` is a gap in the record."""
    *_, last_chance = islice(upcoming(timetable, last_good), _MISSED_PHOTOS_ALLOWED + 1)
    return max(last_chance + timedelta(minutes=5), last_good + _SHORTEST_GAP)
