"""After a restore, brings the trap up to what it had already told its subscribers."""

import json
import logging
from typing import Any

from sqlalchemy import select

from trapd.config import Config
from trapd.days import now
from trapd.mqtt.messages import Change
from trapd.service.bookkeeping import WatchEnds
from trapd.service.recorder import Recorder
from trapd.service.summaries import report_correction
from trapd.store import outbox, overview
from trapd.store.database import Database
from trapd.store.photos import photos_on_disk, time_in_name
from trapd.store.tables import CaptureRow, MessageRow
from trapd.tally import Reason
from trapdetect import ImageError
from trapdetect.files import read_file

log = logging.getLogger(__name__)


class Recovery:
    """Counts the photos since the backup again, one at a time, and publishes none of them."""

    def __init__(
        self, config: Config, database: Database, recorder: Recorder, watch_ends: WatchEnds
    ) -> None:
        self._config, self._database, self._recorder = config, database, recorder
        self._watch_ends = watch_ends
        self._left: list[str] = []
        self._recounted = self._unreadable = 0
        with database.transaction() as session:
            after = outbox.state_of(session).recount_after
            self.is_due = after is not None
            if after is not None:
                known = set(session.scalars(select(CaptureRow.photo)))
                on_disk = reversed(photos_on_disk(config.storage.dir))
                self._left = [name for name in on_disk if name > after and name not in known]

    def step(self) -> None:
        if not self._left:
            self._finish()
            return
        name = self._left[-1]
        capture = CaptureRow(time=time_in_name(name), source=self._config.camera.source, photo=name)
        try:
            data = read_file(self._config.storage.dir / name)
            self._recorder.recount(capture, data, self._watch_ends)
            self._recounted += 1
        except ImageError as error:
            log.error("cannot count %s again: %s", name, error)
            self._unreadable += 1
            if len(self._left) == 1:
                with self._database.transaction() as session:
                    outbox.state_of(session).baseline_due = True
        self._left.pop()

    def _finish(self) -> None:
        with self._database.transaction() as session:
            state = outbox.state_of(session)
            if state.repeated_stream:
                of_stream = select(MessageRow.payload).where(
                    MessageRow.stream == state.repeated_stream
                )
                summaries = map(
                    json.loads, session.scalars(of_stream.order_by(MessageRow.seq)).all()
                )
                if first := next((s for s in summaries if s["undated"] is not None), None):
                    report_correction(session, self._config.trap, now(), _withdrawal(first))
            state.recount_after = state.repeated_stream = None
        self.is_due = False
        news = (
            f"Later photos counted again: {self._recounted}; unreadable: {self._unreadable}. "
            + (
                "Missing: whatever was caught from then until the next good photo."
                if state.baseline_due
                else "Missing: their sensor readings, and any capture whose photo is gone."
            )
        )
        log.warning("restored. %s", news)
        for note in overview.damage_notes(self._config.storage.dir)[-1:]:
            if "Missing" not in (so_far := note.read_text()):
                note.write_text(f"{so_far} {news}")


def _withdrawal(summary: dict[str, Any]) -> list[Change]:
    return [
        Change(time=summary["time"], name=name, count=-count, undated=True, reason=Reason.WITHDRAWN)
        for name, count in summary["undated"].items()
        if count
    ]
