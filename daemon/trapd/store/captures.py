"""Queries on captures and their counts."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from trapd.store.tables import CaptureRow

INGEST = "ingest"


def count(session: Session, source: str | None = None) -> int:
    query = select(func.count(CaptureRow.id))
    return session.execute(
        query.where(CaptureRow.source == source) if source else query
    ).scalar_one()


def latest(session: Session) -> CaptureRow | None:
    """The trap's own last photo, whatever its clock said, or a later one that was ingested."""
    own = select(CaptureRow).where(CaptureRow.source != INGEST).order_by(CaptureRow.id.desc())
    last_own = session.scalars(own.limit(1)).first()
    since = select(CaptureRow).where(CaptureRow.id >= (last_own.id if last_own else 0))
    return session.scalars(since.order_by(CaptureRow.time.desc()).limit(1)).first()


def first_and_last_of_card(session: Session, card_id: int) -> tuple[CaptureRow, CaptureRow] | None:
    good = select(CaptureRow).where(CaptureRow.card_id == card_id, CaptureRow.cover.is_not(None))
    first = session.scalars(good.order_by(CaptureRow.id).limit(1)).first()
    last = session.scalars(good.order_by(CaptureRow.id.desc()).limit(1)).first()
    return (first, last) if first and last else None


def origins(session: Session, source: str) -> set[str | None]:
    return set(session.scalars(select(CaptureRow.origin).where(CaptureRow.source == source)))


def holds(session: Session, digest: str, time: datetime, name: str) -> bool:
    """Whether this photo is stored: the same bytes, and either the same time or the same name."""
    copies = session.scalars(select(CaptureRow).where(CaptureRow.digest == digest))
    return any(
        copy.time == time
        or name in (path.rpartition("/")[2] for path in (copy.origin, copy.photo) if path)
        for copy in copies
    )
