"""The payloads under `trapwatch/<id>/`. docs/mqtt.md is their manual."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from trapd.agronomy.alerts import Concern
from trapd.agronomy.logbook import Entry
from trapd.tally import Counts, Kind, Quality, Reason

SCHEMA = 1


def topic(trap: str, leaf: str) -> str:
    return f"trapwatch/{trap}/{leaf}"


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, defer_build=True)

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True)


class Message(Payload):
    version: int = Field(SCHEMA, alias="schema")
    trap: str
    stream: str
    seq: int
    time: datetime


class Change(Payload):
    time: datetime
    name: str = Field(alias="class")
    count: int
    undated: bool
    reason: Reason


class Retimed(Payload):
    was: datetime
    time: datetime
    watched_from: datetime | None


class Summary(Message):
    kind: Kind
    source: str
    model: str
    photo: str | None = None
    quality: Quality
    card: int | None
    cover: float | None = None
    card_full: bool | None = None
    watched_from: datetime | None = None
    present: Counts | None
    new: Counts | None
    undated: Counts | None
    adjustments: list[Change]
    retimed: list[Retimed] = Field(default_factory=list)
    clock_trusted: bool | None = None
    celsius: float | None = None
    humidity: float | None = None
    reviewed: str | None = None
    log: list[Entry] = Field(default_factory=list)


class Status(Message):
    """Its `seq` is that of the last summary, so that a subscriber can tell if it has them all."""

    next_capture: datetime | None
    paused_until: datetime | None
    asleep_until: datetime | None = None
    clock_trusted: bool | None = None
    cpu_celsius: float | None = None
    under_voltage: bool | None = None
    outbox: int
    disk_free: int
    problems: list[str]
    notes: list[str] = Field(default_factory=list)
    earlier_streams: dict[str, int] = Field(default_factory=dict)
    kind: Kind | None = None
    timezone: str | None = None
    crop: str | None = None
    block: str | None = None
    lure: str | None = None
    lure_days: float | None = None
    classes: list[str] = Field(default_factory=list)
    today: Counts | None = None
    present: Counts | None = None
    card: int | None = None
    cover: float | None = None
    card_full: bool | None = None
    alerts: list[str] = Field(default_factory=list)


class AlertNews(Payload):
    """An alert has been raised or cleared. Both messages have the same `id`."""

    version: int = Field(SCHEMA, alias="schema")
    trap: str
    id: str
    origin: Literal["trap", "hub"]
    state: Literal["raised", "cleared"]
    kind: Concern
    subject: str
    text: str
    time: datetime


class ReplayRequest(Payload):
    model_config = ConfigDict(extra="forbid")  # a misspelt limit must not bring the whole season

    stream: str | None = Field(None, max_length=64)
    first: int = Field(1, alias="from", ge=0, lt=2**63)
    last: int | None = Field(None, alias="to", ge=0, lt=2**63)
