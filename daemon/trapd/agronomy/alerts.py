"""Alerts, and the findings that raise and clear them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class Concern(StrEnum):
    """The most urgent first."""

    THRESHOLD = "threshold"
    RATIO = "ratio"
    RISING = "rising"
    STAGE = "stage"
    BIOFIX = "biofix"
    SILENT = "silent"
    CARD_FULL = "card-full"
    LURE_DUE = "lure-due"
    TEST = "test"

    @property
    def is_news(self) -> bool:
        """It happens once, so it is never raised again and its end is not worth a message."""
        return self in (Concern.STAGE, Concern.BIOFIX)

    @property
    def urgency(self) -> int:
        return list(Concern).index(self)


class Finding(NamedTuple):
    kind: Concern
    subject: str  # tells it from others of its kind
    holds: bool | None  # None leaves its alert as it is: data is missing, or it is a close call
    text: str


@dataclass(frozen=True)
class Alert:
    id: str
    kind: Concern
    subject: str
    text: str
    raised: datetime
    cleared: datetime | None = None
