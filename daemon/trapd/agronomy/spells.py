"""What was caught in a rolling window, and how much of that window the trap really saw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from trapd.agronomy.record import Photo
from trapd.agronomy.report import add_up
from trapd.tally import Counts

_WELL_WATCHED = 0.8
_OVERHANG = 0.25  # of the window, by which the wait for its first photo may have begun earlier


@dataclass(frozen=True)
class Spell:
    catch: Counts  # known to have come within it; it lists every class that was looked for
    watched: float  # the share of it

    @property
    def is_well_watched(self) -> bool:
        return self.watched >= _WELL_WATCHED

    def of(self, names: Iterable[str]) -> int | None:
        """None if the trap counts none of these classes, which is not the same as no catch."""
        counted = [self.catch[name] for name in names if name in self.catch]
        return sum(counted) if counted else None


def spell(good: Sequence[Photo], end: datetime, length: timedelta) -> Spell:
    """`good` holds usable photos, oldest first, from before the window too."""
    start, watched, parts, before = end - length, timedelta(0), [], None
    for photo in good:
        if start < photo.time <= end:
            parts.append(dict.fromkeys(photo.present, 0))
            if photo.watched_from and photo.watched_from >= start - length * _OVERHANG:
                parts.append(photo.new)
                watched += photo.time - max(photo.watched_from, start)
            elif before and before >= start:  # the whole gap lies within the window
                parts.append(photo.new)
        before = photo.time
    return Spell(add_up(parts), min(1.0, watched / length))
