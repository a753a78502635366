"""What people did at a trap, or saw there."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

LONGEST_TEXT = 200
LARGEST_COUNT = 10_000_000


class Deed(StrEnum):
    SPRAY = "spray"
    RELEASE = "release"
    LURE = "lure"
    COUNT = "count"
    BIOFIX = "biofix"
    NOTE = "note"


_CAPTIONS = {
    Deed.SPRAY: "Sprayed",
    Deed.RELEASE: "Released",
    Deed.LURE: "New lure",
    Deed.COUNT: "Counted by eye",
    Deed.BIOFIX: "Biofix",
    Deed.NOTE: "Note",
}


@dataclass(frozen=True)
class Entry:
    time: datetime
    kind: Deed
    subject: str = ""  # the product, the class or the pest
    count: int | None = None
    note: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(5))
    removed: bool = False

    def __post_init__(self) -> None:
        texts = self.subject, self.note, self.id
        if not all(text.isprintable() and len(text) <= LONGEST_TEXT for text in texts):
            raise ValueError(f"a log entry takes one line of up to {LONGEST_TEXT} characters")
        if not 0 <= (self.count or 0) <= LARGEST_COUNT:
            raise ValueError(f"the count must be from 0 to {LARGEST_COUNT:,}")
        if self.kind is Deed.COUNT and (self.count is None or not self.subject):
            raise ValueError("a count by eye needs a class and a number")

    @property
    def caption(self) -> str:
        what = " ".join(str(part) for part in (self.count, self.subject) if part not in (None, ""))
        return ": ".join(filter(None, (_CAPTIONS[self.kind], what)))
