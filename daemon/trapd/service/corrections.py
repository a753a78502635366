"""What people tell the trap: their review of a photo, and entries for its log."""

from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from trapd.agronomy.logbook import Entry
from trapd.config import Config
from trapd.counting.exchange import Verdict
from trapd.days import now
from trapd.errors import TrapError
from trapd.markup import Markup
from trapd.mqtt.messages import Change
from trapd.service.recorder import add_adjustments
from trapd.service.summaries import report_correction
from trapd.store import logbook, reviews
from trapd.store.database import Database, sql_of
from trapd.store.sql import OWN
from trapd.store.tables import CaptureRow, CardRow, CountRow
from trapd.tally import Adjustment, Counts

if TYPE_CHECKING:
    from trapd.worker.bench import Bench


class UnknownPhotoError(TrapError):
    pass


class Corrections:
    def __init__(self, config: Config, database: Database, bench: "Bench") -> None:
        self._config, self._database, self._bench = config, database, bench

    def log(self, entry: Entry) -> None:
        with self._database.transaction() as session:
            logbook.enter(sql_of(session), OWN, entry)
            report_correction(session, self._config.trap, now().replace(microsecond=0), log=[entry])

    def review(self, photo: str, review: Markup) -> int:
        """Returns by how much the catch has changed. Saving the same again changes nothing."""
        verdicts = self.reconsider(photo, review)
        reviews.save_review(self._config.storage.dir, photo, review)
        adjustments = [a for v in verdicts.values() if v.tally for a in v.tally.adjustments]
        with self._database.transaction() as session:
            store_review(session, photo, verdicts, adjustments)
            changes = [Change(**vars(change)) for change in adjustments]
            moment = now().replace(microsecond=0)
            report_correction(session, self._config.trap, moment, changes, reviewed=photo)
        return sum(change.count for change in changes)

    def reconsider(self, photo: str, review: Markup) -> dict[int, Verdict]:
        """By card. It stores nothing."""
        with self._database.transaction() as session:
            capture = _capture_of(session, photo)
            own = session.get_one(CardRow, capture.card_id)
            since = select(CardRow).where(
                CardRow.kind == own.kind, CardRow.last_used >= own.last_used
            )
            cards = {
                card.id: (card.memory, Markup.from_json(card.markup) if card.markup else None)
                for card in session.scalars(since.order_by(CardRow.last_used))
            }
        return dict(
            zip(cards, self._bench.review([*cards.values()], review, capture.time), strict=False)
        )


def store_review(
    session: Session, photo: str, verdicts: dict[int, Verdict], adjustments: list[Adjustment]
) -> None:
    capture = _capture_of(session, photo)
    capture.reviewed = True
    add_adjustments(capture, adjustments)
    for card_id, verdict in verdicts.items():
        card = session.get_one(CardRow, card_id)
        card.memory, card.markup = verdict.memory, verdict.markup
        _recount(session, card_id, verdict.tally.present if verdict.tally else {})


def _recount(session: Session, card: int, present: Counts) -> None:
    seen = select(CaptureRow).where(CaptureRow.card_id == card, CaptureRow.cover.is_not(None))
    last = session.scalars(seen.order_by(CaptureRow.id.desc()).limit(1)).one()
    rows = {row.class_name: row for row in last.counts}
    for name, count in present.items():
        if name not in rows:
            rows[name] = CountRow(class_name=name, new=0, undated=0)
            last.counts.append(rows[name])
        rows[name].present = count


def _capture_of(session: Session, photo: str) -> CaptureRow:
    counted = select(CaptureRow).where(CaptureRow.photo == photo, CaptureRow.cover.is_not(None))
    if capture := session.scalars(counted.order_by(CaptureRow.id.desc()).limit(1)).first():
        return capture
    raise UnknownPhotoError(f"the trap has counted no photo {photo}")
