"""Decides whether a message can be stored. The hub trusts nothing that a topic brings."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from trapd.devices.climate import PLAUSIBLE_AIR
from trapd.hub.store import SEQS
from trapd.mqtt.messages import SCHEMA, Message, Status, Summary
from trapd.tally import CORRECTION
from trapd.text import is_plain_name

LIMITS = {"summary": 1_000_000, "status": 64_000, "preview": 200_000}  # bytes

_LARGEST_COUNT = 10_000_000
_YEARS = range(1900, 9000)
_MOST_CLASSES, _MOST_STREAMS, _LONGEST_NAME = 500, 200, 200

M = TypeVar("M", bound=Message)


class Arrival(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False


class UnfitError(Exception):
    """Its message is the reason for setting the arrival aside."""


def vet(arrival: Arrival) -> tuple[str, Summary | Status | bytes]:
    """The trap, and what it said. Bytes are a preview."""
    _, trap, leaf = arrival.topic.split("/")
    if not is_plain_name(trap):
        raise UnfitError("its topic does not hold a trap's id")
    if len(arrival.payload) > LIMITS[leaf]:
        raise UnfitError(f"it is over the limit of {LIMITS[leaf]:,} bytes")
    if leaf == "summary":
        return trap, _sound_summary(_parsed(Summary, trap, arrival.payload))
    if leaf == "status":
        return trap, _sound_status(_parsed(Status, trap, arrival.payload))
    if not arrival.payload.startswith(b"\xff\xd8\xff"):
        raise UnfitError("it is not a JPEG")
    return trap, arrival.payload


def _parsed(kind: type[M], trap: str, payload: bytes) -> M:
    try:
        message = kind.model_validate_json(payload, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:100]
        raise UnfitError(f"it is malformed: {where}{': ' * bool(where)}{first['msg']}") from None
    if message.version != SCHEMA:
        raise UnfitError(f"its schema is {message.version}, and this hub reads {SCHEMA}")
    if message.trap != trap:
        raise UnfitError(f"it claims to be from {message.trap[:64]!r}, on the topic of {trap}")
    if b"\\u0000" in payload:
        raise UnfitError("it is malformed: its text has a NUL")
    _check_place(message.stream, message.seq)
    return message


def _sound_summary(summary: Summary) -> Summary:
    parts = [part or {} for part in (summary.present, summary.new, summary.undated)]
    changes = summary.adjustments
    counts = [*(n for part in parts for n in part.values()), *(abs(c.count) for c in changes)]
    names = {*parts[0], *parts[1], *parts[2], *(change.name for change in changes)}
    if summary.seq < 1 or not 0 <= (summary.card or 0) < SEQS:
        raise UnfitError("its seq or its card is out of range")
    if summary.source == CORRECTION and any([*parts[1].values(), *parts[2].values()]):
        raise UnfitError("it is a correction, but has a catch of its own")
    if counts and not 0 <= min(counts) <= max(counts) <= _LARGEST_COUNT:
        raise UnfitError(f"a count is not from 0 to {_LARGEST_COUNT:,}")
    if not PLAUSIBLE_AIR[0] <= (summary.celsius or 0) <= PLAUSIBLE_AIR[1]:
        summary = summary.model_copy(update={"celsius": None})  # its counts are still good
    _check_classes(names)
    _check_times(summary.time, summary.watched_from, *(change.time for change in changes))
    _check_times(*(entry.time for entry in summary.log))
    for move in summary.retimed:
        _check_times(move.was, move.time, move.watched_from)
    return summary


def _sound_status(status: Status) -> Status:
    if len(status.earlier_streams) > _MOST_STREAMS or not 0 <= (status.lure_days or 0) <= 1000:
        raise UnfitError("its earlier_streams or its lure_days is out of range")
    _check_classes(status.present or {})
    for stream, seq in status.earlier_streams.items():
        _check_place(stream, seq)
    _check_times(status.time, status.next_capture, status.paused_until, status.asleep_until)
    return status


def _check_classes(names: Collection[str]) -> None:
    if len(names) > _MOST_CLASSES or max(map(len, names), default=0) > _LONGEST_NAME:
        raise UnfitError("it has too many classes, or one with too long a name")


def _check_place(stream: str, seq: int) -> None:
    if not (0 < len(stream) <= 64 and 0 <= seq < SEQS):
        raise UnfitError("its stream or its seq is out of range")


def _check_times(*times: datetime | None) -> None:
    for time in times:
        if time and (time.tzinfo is None or time.year not in _YEARS):
            raise UnfitError(f"the time {time} has no offset from UTC, or is out of range")
