"""Stores a batch of messages in one transaction. Any of them may have come before."""

import hashlib
import logging
from collections import Counter
from datetime import datetime
from typing import NamedTuple

from trapd.days import now
from trapd.hub import retiming, roster, set_aside
from trapd.hub.store import SEQS, HubStore
from trapd.hub.vetting import Arrival, UnfitError, vet
from trapd.mqtt.messages import Status, Summary
from trapd.store import logbook
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text
from trapd.tally import CORRECTION, Reason

log = logging.getLogger(__name__)

_CAPTURE = (
    "id, trap, time, told_time, source, model, quality, card_id, cover, watched_from, photo,"
    " celsius, humidity, digest"
)
_COUNT = "capture_id, class_name, present, new, undated"
_ADJUSTMENT = "capture_id, trap, time, told_time, class_name, count, undated, reason"


class _Received(NamedTuple):
    arrival: Arrival
    summary: Summary


class Intake:
    """After an error it must be thrown away, since what it has noted was rolled back."""

    def __init__(self, store: HubStore) -> None:
        self._store = store
        self._streams: dict[tuple[str, str], int] = {}

    def take(self, arrivals: list[Arrival]) -> list[Status]:
        """Returns the statuses among them."""
        summaries, statuses, previews, unfit = [], [], {}, []
        for arrival in arrivals:
            if not (arrival.payload or arrival.topic.endswith("/summary")):
                continue  # somebody has cleared a retained message
            try:
                trap, said = vet(arrival)
            except UnfitError as reason:
                unfit.append((arrival, str(reason)))
                continue
            if isinstance(said, Summary):
                summaries.append(_Received(arrival, said))
            elif isinstance(said, Status):
                statuses.append((said, arrival.retained))
            else:
                previews[trap] = said

        moment = now()
        with self._store.writing() as sql:
            fresh = self._unseen(sql, summaries, unfit)
            self._insert(sql, fresh)
            roster.heard_from(sql, {summary.trap for summary, _ in fresh.values()}, moment)
            for status in roster.note_statuses(sql, statuses, moment):
                for stream, seq in {**status.earlier_streams, status.stream: status.seq}.items():
                    self._advance(sql, {self._stream(sql, status.trap, stream): (0, seq)})
            roster.keep_previews(sql, previews)
            set_aside.add(sql, unfit, moment)
        for arrival, why in unfit[:3]:
            log.warning("set aside a message on %s: %s", arrival.topic[:100], why)
        return [status for status, _ in statuses]

    def _unseen(
        self, sql: Sql, received: list[_Received], unfit: list[tuple[Arrival, str]]
    ) -> dict[int, tuple[Summary, int]]:
        """With their digests, by id."""
        ids = [self._stream(sql, s.trap, s.stream) * SEQS + s.seq for _, s in received]
        query = f"SELECT id, digest FROM captures WHERE id IN ({','.join(map(str, ids or [0]))})"
        digests, fresh = dict(iter(sql.execute(query))), {}
        for key, (arrival, summary) in zip(ids, received, strict=True):
            digest = _digest(arrival.payload)
            if key not in digests:
                digests[key], fresh[key] = digest, (summary, digest)
            elif digests[key] != digest:
                clash = f"it clashes with the stored summary {summary.seq} of that stream"
                unfit.append((arrival, clash))
        return fresh

    def _insert(self, sql: Sql, fresh: dict[int, tuple[Summary, int]]) -> None:
        captures, counts, adjustments = [], [], []
        for key, (s, digest) in sorted(fresh.items()):
            time = as_text(s.time)
            timing = time, time if s.clock_trusted is False else None
            seen = s.source, s.model, s.quality.value, s.card, s.cover, _text(s.watched_from)
            captures.append((key, s.trap, *timing, *seen, s.photo, s.celsius, s.humidity, digest))
            parts = s.present or {}, s.new or {}, s.undated or {}
            for name in () if s.source == CORRECTION else parts[0] | parts[1] | parts[2]:
                counts.append((key, name, *(part.get(name, 0) for part in parts)))
            for change in s.adjustments:
                if change.reason is not Reason.RETIMED:  # here the captures themselves move
                    told = change.name, change.count, change.undated, change.reason.value
                    adjustments.append((key, s.trap, *[as_text(change.time)] * 2, *told))
            for entry in s.log:
                logbook.enter(sql, s.trap, entry)
        self._store.insert("captures", _CAPTURE, captures)
        self._store.insert("counts", _COUNT, counts)
        self._store.insert("adjustments", _ADJUSTMENT, adjustments)
        retiming.apply(sql, {key: summary for key, (summary, _) in fresh.items()})

        added = Counter(key // SEQS for key in fresh)
        last = dict(divmod(key, SEQS) for key in sorted(fresh))
        self._advance(sql, {stream: (count, last[stream]) for stream, count in added.items()})

    def _advance(self, sql: Sql, streams: dict[int, tuple[int, int]]) -> None:
        """By how many more summaries are held, and a seq that is known to exist."""
        sql.executemany(
            "UPDATE streams SET held = held + ?, last = CASE WHEN last < ? THEN ? ELSE last END"
            " WHERE id = ?",
            [(more, seq, seq, stream) for stream, (more, seq) in streams.items()],
        )

    def _stream(self, sql: Sql, trap: str, name: str) -> int:
        if (trap, name) not in self._streams:
            find = "SELECT id FROM streams WHERE trap = ? AND name = ?"
            add = "INSERT INTO streams (trap, name) VALUES (?, ?) RETURNING id"
            rows = [*sql.execute(find, (trap, name))] or [*sql.execute(add, (trap, name))]
            self._streams[trap, name] = rows[0][0]
        return self._streams[trap, name]


def _digest(payload: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(payload, digest_size=7).digest())


def _text(time: datetime | None) -> str | None:
    return as_text(time) if time else None
