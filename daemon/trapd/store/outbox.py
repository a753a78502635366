"""Messages wait here, in order, until the broker has taken them."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from trapd.store.tables import MessageRow, StateRow

ENQUEUED = "enqueued"  # in a session's info: payloads to journal once it has committed

_WAITING = MessageRow.delivered.is_(None)


def open_stream(session: Session, owner: str, inode: int) -> StateRow:
    """Begin a new stream wherever its numbers could repeat: a new database, or a cloned one."""
    state = session.get(StateRow, 1) or StateRow(id=1)
    if state.owner != owner or state.inode not in (None, inode):
        state.owner, state.stream, state.last_seq = owner, secrets.token_hex(8), 0
    state.inode = inode
    session.add(state)
    return state


def state_of(session: Session) -> StateRow:
    return session.get_one(StateRow, 1)


def set_state(session: Session, **values: object) -> None:
    session.execute(update(StateRow).values(values))


def enqueue(session: Session, stream: str, seq: int, topic: str, payload: str) -> None:
    session.add(MessageRow(stream=stream, seq=seq, topic=topic, payload=payload))
    session.info.setdefault(ENQUEUED, []).append(payload)


def waiting(session: Session, limit: int) -> Sequence[MessageRow]:
    return session.scalars(
        select(MessageRow).where(_WAITING).order_by(MessageRow.id).limit(limit)
    ).all()


def send_again(
    session: Session, stream: str | None, first: int, last: int | None, most: int | None = None
) -> int:
    """Put a range of a stream, or of every stream, back in the outbox. Returns how many."""
    wanted = select(MessageRow.id).where(~_WAITING, MessageRow.seq >= first)
    if stream is not None:
        wanted = wanted.where(MessageRow.stream == stream)
    if last is not None:
        wanted = wanted.where(MessageRow.seq <= last)
    ids = wanted.order_by(MessageRow.id).limit(most)
    again = update(MessageRow).where(MessageRow.id.in_(ids)).values(delivered=None)
    return session.connection().execute(again).rowcount


def first_delivery(session: Session, stream: str) -> datetime | None:
    first = select(MessageRow.delivered).where(MessageRow.stream == stream, MessageRow.seq == 1)
    return session.scalar(first)


def mark_delivered(session: Session, ids: list[int], time: datetime) -> None:
    session.execute(update(MessageRow).where(MessageRow.id.in_(ids)).values(delivered=time))
