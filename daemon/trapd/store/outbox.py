"""Messages wait here, in order, until the broker has taken them."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from trapd.store.tables import MessageRow, StateRow

_WAITING = MessageRow.delivered.is_(None)


def open_stream(session: Session, owner: str) -> StateRow:
    """Begin a new stream wherever its numbers could repeat: a new database, or a cloned one."""
    state = session.get(StateRow, 1) or StateRow(id=1)
    if state.owner != owner:
        state.owner, state.stream, state.last_seq = owner, secrets.token_hex(8), 0
    session.add(state)
    return state


def state_of(session: Session) -> StateRow:
    return session.get_one(StateRow, 1)


def waiting(session: Session, limit: int) -> Sequence[MessageRow]:
    return session.scalars(
        select(MessageRow).where(_WAITING).order_by(MessageRow.id).limit(limit)
    ).all()


def count_waiting(session: Session) -> int:
    return session.execute(select(func.count(MessageRow.id)).where(_WAITING)).scalar_one()


def mark_delivered(session: Session, ids: list[int], time: datetime) -> None:
    session.execute(update(MessageRow).where(MessageRow.id.in_(ids)).values(delivered=time))
