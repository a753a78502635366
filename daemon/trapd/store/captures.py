"""Queries on captures and their counts."""

from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from trapd.errors import TrapError
from trapd.store.tables import CaptureRow


def count(session: Session, source: str) -> int:
    query = select(func.count(CaptureRow.id)).where(CaptureRow.source == source)
    return session.execute(query).scalar_one()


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


def adopt(session: Session, digest: str, origin: str | None) -> bool:
    """Give its origin back to a capture of these bytes that has lost it, if there is one."""
    same = CaptureRow.digest.in_([digest, digest[:8]])  # all that is known if its photo is gone
    lost = select(CaptureRow).where(same, CaptureRow.origin.is_(None))
    if capture := session.scalars(lost.order_by(CaptureRow.id).limit(1)).first():
        capture.origin = origin
    return capture is not None


def mark_reviewed(session: Session, photos: list[str]) -> None:
    found = session.scalars(select(CaptureRow).where(CaptureRow.photo.in_(photos))).all()
    if unknown := sorted({*photos} - {capture.photo for capture in found}):
        raise TrapError(f"the trap has no photo {unknown[0]}")
    for capture in found:
        capture.reviewed = True
