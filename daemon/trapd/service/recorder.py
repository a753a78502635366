"""Stores a photo, its counts and its summary: the counts and the summary in one transaction."""

import hashlib
import logging
from typing import TYPE_CHECKING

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
from trapd.tally import INGEST, Adjustment, Tally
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
        candidates, verdict = self.count(capture, data)
        name = capture.photo = self._save(data, capture)  # first, so that no row lacks its photo
        try:
            with self._database.transaction() as session:
                state = outbox.state_of(session)
                if state.baseline_due and verdict.memory and capture.source != INGEST:
                    verdict, state.baseline_due = verdict.as_baseline(), False
                capture.quality = verdict.quality
                capture.card_id = candidates.enter(session, verdict, capture)
                capture.watched_from = watched_from(
                    verdict, candidates.kind, capture.time, watch_ends
                )
                if verdict.tally:
                    add_counts(capture, verdict.tally)
                session.add(capture)
                return report_capture(session, self._config.trap, capture, verdict.tally)
        except StoreError:
            if name:  # on a full disk, photos without a row must not pile up
                delete_photo(self._config.storage.dir, name)
            raise

    def count(self, capture: CaptureRow, data: bytes) -> tuple[Candidates, Verdict]:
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


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def add_counts(capture: CaptureRow, tally: Tally) -> None:
    capture.cover = tally.cover and round(tally.cover, 3)
    capture.counts = [
        CountRow(class_name=name, present=n, new=tally.new[name], undated=tally.undated[name])
        for name, n in tally.present.items()
    ]
    add_adjustments(capture, tally.adjustments)


def add_adjustments(capture: CaptureRow, adjustments: list[Adjustment]) -> None:
    capture.adjustments += [
        AdjustmentRow(
            time=a.time, class_name=a.name, count=a.count, undated=a.undated, reason=a.reason
        )
        for a in adjustments
    ]
