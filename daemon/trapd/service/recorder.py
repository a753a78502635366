"""Stores a photo, its counts and its summary: the counts and the summary in one transaction."""

import hashlib
import logging
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from trapd.config import Config
from trapd.counting.exchange import Verdict
from trapd.errors import StoreError
from trapd.mqtt.messages import Summary
from trapd.service.bookkeeping import Candidates, WatchEnds, watched_from
from trapd.service.summaries import report_capture
from trapd.store import outbox, retention
from trapd.store.database import Database
from trapd.store.photos import delete_photo, save_photo
from trapd.store.tables import AdjustmentRow, CaptureRow, CountRow
from trapd.tally import INGEST, Tally
from trapdetect.formats import read_header

if TYPE_CHECKING:
    from trapd.worker.bench import Bench

log = logging.getLogger(__name__)

_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "TIFF": ".tif"}


class Recorder:
    """Its caller fills in what it knows of a capture, such as the time and source."""

    def __init__(self, config: Config, database: Database, bench: "Bench") -> None:
        self._config, self._database, self._bench = config, database, bench

    def record(self, capture: CaptureRow, data: bytes, watch_ends: WatchEnds) -> Summary:
        candidates, verdict = self._count(capture, data)
        name = capture.photo = self._save(data, capture)  # first, so that no row lacks its photo
        try:
            with self._database.transaction() as session:
                state = outbox.state_of(session)
                if state.baseline_due and verdict.memory and capture.source != INGEST:
                    verdict, state.baseline_due = verdict.as_baseline(), False
                self._enter(session, capture, candidates, verdict, watch_ends)
                return report_capture(session, self._config.trap, capture, verdict.tally)
        except StoreError:
            if name:  # or a restore would take it for a photo that has been reported
                delete_photo(self._config.storage.dir, name)
            raise

    def recount(self, capture: CaptureRow, data: bytes, watch_ends: WatchEnds) -> None:
        """For a photo that is on disk and has been reported, but that a restore has forgotten."""
        candidates, verdict = self._count(capture, data)
        with self._database.transaction() as session:
            self._enter(session, capture, candidates, verdict, watch_ends)

    def _count(self, capture: CaptureRow, data: bytes) -> tuple[Candidates, Verdict]:
        by = capture.time if capture.source == INGEST else None
        with self._database.transaction() as session:
            candidates = Candidates.find(session, self._config.trap.kind, by)
            memories = candidates.memories(session)
        verdict, capture.model = self._bench.count(data, capture.time, memories)
        capture.digest = digest_of(data)
        return candidates, verdict

    def _save(self, data: bytes, capture: CaptureRow) -> str | None:
        storage, suffix = self._config.storage.dir, _SUFFIXES[read_header(data).format]
        try:
            if retention.make_room(self._database, len(data)):
                return save_photo(storage, capture.time, capture.digest, suffix, data)
            reason = "the disk is nearly full"
        except OSError as error:
            reason = str(error.strerror)
        log.error("the photo is counted but not kept: %s", reason)
        return None

    def _enter(
        self,
        session: Session,
        capture: CaptureRow,
        cards: Candidates,
        verdict: Verdict,
        ends: WatchEnds,
    ) -> None:
        capture.quality = verdict.quality
        capture.card_id = cards.enter(session, verdict, capture.time)
        capture.watched_from = watched_from(verdict, cards.kind, capture.time, ends)
        if verdict.tally:
            _add_counts(capture, verdict.tally)
        session.add(capture)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _add_counts(capture: CaptureRow, tally: Tally) -> None:
    capture.cover = tally.cover and round(tally.cover, 3)
    capture.counts = [
        CountRow(class_name=name, present=n, new=tally.new[name], undated=tally.undated[name])
        for name, n in tally.present.items()
    ]
    capture.adjustments = [
        AdjustmentRow(
            time=a.time, class_name=a.name, count=a.count, undated=a.undated, reason=a.reason
        )
        for a in tally.adjustments
    ]
