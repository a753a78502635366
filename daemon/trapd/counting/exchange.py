"""What goes into counting and what comes out, as plain data that needs no numpy."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from trapd.markup import Markup
from trapd.tally import Quality, Tally

Remembered = tuple[bytes | None, Markup | None]  # of one card


class Which(Enum):
    SAME = auto()
    NEW = auto()
    PREVIOUS = auto()  # the card before this one is back
    LATER = auto()  # an old photo, of a card that has been counted since


@dataclass(frozen=True)
class Memories:
    """The cards that a photo may show, each as `Card.to_bytes` gave it."""

    current: bytes | None = None
    previous: bytes | None = None
    later: bytes | None = None
    later_started: datetime | None = None
    changed: bool = False  # a person has said so
    emptied: bool = False  # the tray's own mechanism has run since


@dataclass(frozen=True)
class Verdict:
    quality: Quality
    which: Which = Which.SAME
    tally: Tally | None = None
    memory: bytes | None = None  # of the card, from now on
    last_seen: datetime | None = None  # the good photo before this one
    markup: str | None = None  # JSON

    def as_baseline(self) -> "Verdict":
        """Where it is not known which insects have been reported, a photo only sets the mark."""
        assert self.tally is not None
        nothing = dict.fromkeys(self.tally.present, 0)
        tally = replace(self.tally, new=nothing, undated=nothing, adjustments=[])
        return replace(self, tally=tally, last_seen=None)
