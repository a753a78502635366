"""The cards that the trap has seen, and what it remembers of the latest."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from trapd.store.tables import CardRow
from trapd.tally import Kind

_REMEMBERED = 50  # a year of weekly cards, in about 10 MB
_SECOND = timedelta(seconds=1)  # photos are timed in these; microseconds only order the cards


def latest_two(session: Session, kind: Kind, by: datetime | None = None) -> Sequence[CardRow]:
    """The card in use and the one before it, now or at an earlier time."""
    query = select(CardRow).where(CardRow.kind == kind).order_by(CardRow.last_used.desc())
    return session.scalars(
        (query.where(CardRow.last_used < by + _SECOND) if by else query).limit(2)
    ).all()


def used_after(session: Session, kind: Kind, time: datetime) -> CardRow | None:
    query = select(CardRow).where(CardRow.kind == kind, CardRow.last_used >= time + _SECOND)
    return session.scalars(query.order_by(CardRow.last_used).limit(1)).first()


def begin(session: Session, kind: Kind, time: datetime) -> CardRow:
    card = CardRow(kind=kind, started=time, last_used=time)
    session.add(card)
    session.flush()
    session.execute(
        update(CardRow).where(CardRow.id == card.id - _REMEMBERED).values(memory=None, markup=None)
    )
    return card


def remember(card: CardRow, memory: bytes, time: datetime, following: CardRow | None) -> None:
    """Make `card` the one in use, after the one that was."""
    card.last_used = _after(following.last_used if following else None, time)
    card.memory = memory


def reordered(session: Session, last_used: dict[int | None, datetime]) -> Sequence[CardRow]:
    """Give these cards other times of last use, while they stay in order and after all others."""
    by_use, chosen = select(CardRow).order_by(CardRow.last_used), CardRow.id.in_(last_used)
    floor = session.scalar(select(func.max(CardRow.last_used)).where(~chosen))
    cards = session.scalars(by_use.where(chosen)).all()
    for card in cards:
        card.last_used = floor = _after(floor, last_used[card.id])
    return cards


def _after(earlier: datetime | None, time: datetime) -> datetime:
    return max(time, earlier + timedelta(microseconds=1)) if earlier else time
