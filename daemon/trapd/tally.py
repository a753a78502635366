"""What one photo adds to the catch: the words shared by counting, the store and the messages."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

Counts = dict[str, int]  # by class


class Kind(StrEnum):
    STICKY = "sticky"
    LIGHT_SHEET = "light-sheet"
    LIGHT_TRAY = "light-tray"


class Source(StrEnum):
    PICAMERA2 = "picamera2"
    USB = "usb"
    FOLDER = "folder"
    SIMULATED = "simulated"


INGEST = "ingest"  # the source of a photo that no camera of the trap has just taken
CORRECTION = "correction"  # the source of a summary that has no photo


class Quality(StrEnum):
    GOOD = "good"
    DARK = "dark"
    BURNT_OUT = "burnt-out"
    FOGGED = "fogged"
    BLURRED = "blurred"
    COVERED = "covered"


class Reason(StrEnum):
    CONFIRMED = "confirmed"
    WITHDRAWN = "withdrawn"
    RECLASSIFIED = "reclassified"
    RETIMED = "retimed"
    REVIEWED = "reviewed"


@dataclass(frozen=True)
class Adjustment:
    """A change to the catch of an earlier photo."""

    time: datetime  # of that photo
    name: str
    count: int  # signed
    undated: bool
    reason: Reason


@dataclass(frozen=True)
class Tally:
    present: Counts
    new: Counts
    undated: Counts
    adjustments: list[Adjustment] = field(default_factory=list)
    cover: float | None = None  # the share of the card under insects
