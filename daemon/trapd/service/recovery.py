"""After a restore, rebuilds the later captures from their summaries, one at a time.

The counts are those that were published. The photos are looked at again only so that the trap
remembers which insects it has reported.
"""

import logging
from contextlib import suppress
from datetime import datetime

from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from trapd.config import Config
from trapd.counting.exchange import Verdict, Which
from trapd.days import now
from trapd.errors import StoreError, TrapError
from trapd.mqtt.messages import Change, Summary
from trapd.service.bookkeeping import Candidates
from trapd.service.corrections import Corrections, UnknownPhotoError, store_review
from trapd.service.recorder import Recorder, add_counts
from trapd.service.summaries import report_correction
from trapd.store import logbook, outbox, overview, reviews
from trapd.store.database import Database, sql_of
from trapd.store.photos import digest_in_name
from trapd.store.sql import OWN
from trapd.store.tables import CaptureRow, MessageRow
from trapd.tally import CORRECTION, INGEST, Adjustment, Quality, Reason, Tally
from trapdetect import ImageError
from trapdetect.files import read_file

log = logging.getLogger(__name__)


class Recovery:
    def __init__(
        self, config: Config, database: Database, recorder: Recorder, corrections: Corrections
    ) -> None:
        self._config, self._database = config, database
        self._recorder, self._corrections = recorder, corrections
        self._left: list[tuple[int, Summary]] = []
        with database.transaction() as session:
            state = outbox.state_of(session)
            self.is_due = state.rebuilt_up_to is not None
            if state.rebuilt_up_to is not None:
                later = select(MessageRow.id, MessageRow.payload).where(
                    MessageRow.id > state.rebuilt_up_to, MessageRow.stream != state.stream
                )
                for row, payload in session.execute(later.order_by(MessageRow.id.desc())):
                    with suppress(ValidationError):
                        self._left.append((row, Summary.model_validate_json(payload)))
        self._moved = {move.was: move.time for _, s in self._left for move in s.retimed}
        self._rebuilt = 0

    def step(self) -> None:
        if not self._left:
            self._finish()
            return
        row, summary = self._left[-1]
        if summary.source == CORRECTION:
            self._correct_again(row, summary)
        else:
            self._rebuild(row, summary)
            self._rebuilt += 1
        self._left.pop()

    def _rebuild(self, row: int, summary: Summary) -> None:
        copied = "source", "model", "photo", "quality", "clock_trusted", "celsius", "humidity"
        capture = CaptureRow(**{name: getattr(summary, name) for name in copied})
        capture.digest = digest_in_name(summary.photo or "")
        capture.time = self._true(summary.time)
        capture.watched_from = summary.watched_from and self._true(summary.watched_from)
        candidates, seen = self._look_again(capture)
        with self._database.transaction() as session:
            state = outbox.state_of(session)
            capture.card_id = candidates.enter(session, seen, capture)
            if tally := self._tally(summary):
                if state.repeated_stream == summary.stream:
                    self._withdraw_undated(session, summary, tally)
                    state.repeated_stream = None
                add_counts(capture, tally)
                if summary.source != INGEST:
                    state.baseline_due = seen.memory is None
                    state.tray_emptied = self._config.tray is not None
            session.add(capture)
            state.rebuilt_up_to = row

    def _correct_again(self, row: int, summary: Summary) -> None:
        """A repair of times needs nothing here, since `_true` has applied it."""
        photo, seen, tally = summary.reviewed, {}, self._tally(summary)
        if photo and (review := reviews.review_of(self._config.storage.dir, photo)):
            try:
                seen = self._corrections.reconsider(photo, review)
            except StoreError:
                raise
            except TrapError as error:
                log.warning("cannot apply the review of %s again: %s", photo, error)
        with self._database.transaction() as session:
            for entry in summary.log:
                logbook.enter(sql_of(session), OWN, entry)
            if photo and tally:
                with suppress(UnknownPhotoError):
                    store_review(session, photo, seen, tally.adjustments)
            outbox.state_of(session).rebuilt_up_to = row

    def _look_again(self, capture: CaptureRow) -> tuple[Candidates, Verdict]:
        try:
            if capture.photo:
                return self._recorder.count(
                    capture, read_file(self._config.storage.dir / capture.photo)
                )
        except StoreError:
            raise
        except (ImageError, TrapError) as error:
            log.warning("cannot look at %s again: %s", capture.photo, error)
        with self._database.transaction() as session:
            candidates = Candidates.find(session, self._config.trap.kind, None)
        return candidates, Verdict(Quality(capture.quality), Which.SAME)

    def _tally(self, summary: Summary) -> Tally | None:
        if summary.present is None or summary.new is None or summary.undated is None:
            return None
        changes = [
            Adjustment(self._true(c.time), c.name, c.count, c.undated, c.reason)
            for c in summary.adjustments
        ]
        return Tally(summary.present, summary.new, dict(summary.undated), changes, summary.cover)

    def _withdraw_undated(self, session: Session, summary: Summary, tally: Tally) -> None:
        time = self._true(summary.time)
        changes = [
            Change(time=time, name=name, count=-count, undated=True, reason=Reason.WITHDRAWN)
            for name, count in tally.undated.items()
            if count
        ]
        report_correction(session, self._config.trap, now(), changes)
        tally.undated.update(dict.fromkeys(tally.undated, 0))

    def _true(self, time: datetime) -> datetime:
        return self._moved.get(time, time)

    def _finish(self) -> None:
        with self._database.transaction() as session:
            state = outbox.state_of(session)
            state.rebuilt_up_to = state.repeated_stream = None
        self.is_due = False
        missing = (
            "whatever is caught before the next good photo" if state.baseline_due else "no count"
        )
        news = f"Later captures rebuilt from their summaries: {self._rebuilt}. Missing: {missing}."
        log.warning("restored. %s", news)
        for note in overview.damage_notes(self._config.storage.dir)[-1:]:
            with suppress(OSError):
                if "Missing" not in (so_far := note.read_text()):
                    note.write_text(f"{so_far} {news}")
