"""When the attracting lamp burns."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from trapd.timetable.windows import Window


@dataclass(frozen=True)
class LampPlan:
    window: Window
    cycle: tuple[timedelta, timedelta] | None = None  # on, then off

    def spells(self, after: datetime, until: datetime) -> Iterator[tuple[datetime, datetime]]:
        """The start and end of each spell of light that falls between two times, even in part."""
        for start, end, never_dark in self.window.openings(after):
            if start >= until:
                return
            if never_dark or start == end:
                continue
            on, off = self.cycle or (end - start, timedelta(0))
            lit = start + max(0, (after - start) // (on + off)) * (on + off)
            while lit < min(end, until):
                if (out := min(lit + on, end)) > after:
                    yield lit, out
                lit += on + off

    def why_off(self, when: datetime) -> str | None:
        """The reason, if the lamp will skip its next turn."""
        start, end, never_dark = self.window.current_or_next(when)
        if never_dark:
            return "the sun does not get low enough tonight"
        return "its window closes before it opens at this time of year" if start == end else None
