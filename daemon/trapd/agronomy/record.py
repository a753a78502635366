"""The trap's record, as reports read it."""

from datetime import datetime
from typing import NamedTuple

from trapd.tally import Counts


class Photo(NamedTuple):
    """One capture. Its catch includes what was learnt about it later; an unusable one has none."""

    time: datetime
    quality: str
    card: int | None
    watched_from: datetime | None  # None after a gap: nobody knows when its catch came
    file: str | None
    present: Counts
    new: Counts
    undated: Counts
    celsius: float | None = None
