"""Stores a photo, its counts and its summary: the counts and the summary in one transaction."""

import hashlib
import logging
from datetime import datetime

from sqlalchemy.orm import Session

from trapd.config import Config
from trapd.devices.camera import Shot
from trapd.mqtt.messages import Change, Summary, topic
from trapd.service.bookkeeping import Entry, WatchEnds, enter
from trapd.service.looking import Eye
from trapd.store import captures, outbox
from trapd.store.database import Database
from trapd.store.photos import save_photo
from trapd.store.tables import AdjustmentRow, CaptureRow, CountRow, MessageRow
from trapd.tally import Kind
from trapdetect.formats import read_header

log = logging.getLogger(__name__)

_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "TIFF": ".tif"}


class Recorder:
    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._eye = Eye(config)

    def holds(self, data: bytes, time: datetime, name: str) -> bool:
        with self._database.transaction() as session:
            return captures.holds(session, _digest(data), time, name)

    def record(self, shot: Shot, time: datetime, source: str, watch_ends: WatchEnds) -> Summary:
        sighting = self._eye.look(shot.data, time)
        capture = CaptureRow(
            time=time,
            source=source,
            origin=shot.origin,
            digest=_digest(shot.data),
            model=self._eye.model,
        )
        capture.photo = self._save(shot.data, capture)  # first, so that no row lacks its photo
        with self._database.transaction() as session:
            live = source != captures.INGEST
            entry = enter(session, self._config.trap, sighting, watch_ends, live=live)
            session.add(_filled_in(capture, entry))
            return self._enqueue(session, capture, entry)

    def _save(self, data: bytes, capture: CaptureRow) -> str | None:
        suffix = _SUFFIXES[read_header(data).format]
        try:
            return save_photo(self._config.storage.dir, capture.time, capture.digest, suffix, data)
        except OSError as error:
            log.error("the photo is counted but not kept: %s", error.strerror)
            return None

    def _enqueue(self, session: Session, capture: CaptureRow, entry: Entry) -> Summary:
        trap, tally, state = self._config.trap, entry.tally, outbox.state_of(session)
        state.last_seq += 1
        can_fill = capture.cover is not None and trap.kind is not Kind.LIGHT_SHEET
        summary = Summary(
            trap=trap.id,
            stream=state.stream,
            seq=state.last_seq,
            time=capture.time,
            kind=trap.kind,
            source=capture.source,
            model=capture.model,
            photo=capture.photo,
            quality=entry.quality,
            card=entry.card,
            cover=capture.cover,
            card_full=(capture.cover or 0) >= trap.full_at if can_fill else None,
            watched_from=entry.watched_from,
            present=tally.present if tally else None,
            new=tally.new if tally else None,
            undated=tally.undated if tally else None,
            adjustments=[Change(**vars(change)) for change in (tally.adjustments if tally else [])],
        )
        session.add(
            MessageRow(
                stream=summary.stream,
                seq=summary.seq,
                topic=topic(trap.id, "summary"),
                payload=summary.to_json(),
            )
        )
        return summary


def _filled_in(capture: CaptureRow, entry: Entry) -> CaptureRow:
    capture.quality, capture.card_id = entry.quality, entry.card
    capture.watched_from = entry.watched_from
    if tally := entry.tally:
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
    return capture


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
