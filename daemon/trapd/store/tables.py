"""The schema. Every change needs a migration in migrations/versions."""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    Text,
    TypeDecorator,
    false,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from trapd.store.shared_tables import add_shared_tables


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops an offset without converting, so convert first."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Table(DeclarativeBase):
    metadata = MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_name)s"})
    type_annotation_map: ClassVar[dict[Any, Any]] = {datetime: UtcTime, str: Text}


add_shared_tables(Table.metadata)


class StateRow(Table):
    """The one row of things that must outlast a restart."""

    __tablename__ = "state"

    id: Mapped[int] = mapped_column(primary_key=True)
    stream: Mapped[str]
    last_seq: Mapped[int]
    owner: Mapped[str]  # the trap and the board that the stream belongs to
    paused_until: Mapped[datetime | None]
    card_changed: Mapped[bool] = mapped_column(default=False)  # since the last good photo
    tray_emptied: Mapped[bool] = mapped_column(default=False)
    inode: Mapped[int | None]  # the database file's, which a copy of it lacks
    # After a restore: the messages beyond this one are still to become captures again...
    rebuilt_up_to: Mapped[int | None]
    # ...the next good photo adds no catch...
    baseline_due: Mapped[bool] = mapped_column(server_default=false())
    # ...and what this stream found on its first card is withdrawn.
    repeated_stream: Mapped[str | None]
    stay_up_until: Mapped[datetime | None]
    wake_at: Mapped[datetime | None]  # the last alarm that was set
    previewed: Mapped[datetime | None]


class CardRow(Table):
    __tablename__ = "cards"

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    started: Mapped[datetime]
    # Puts the cards in order of use, even where a clock that jumped back does not.
    last_used: Mapped[datetime] = mapped_column(index=True)
    memory: Mapped[bytes | None] = mapped_column(deferred=True)  # counting.card.Card
    markup: Mapped[str | None] = mapped_column(deferred=True)  # of its last good photo...
    marked_photo: Mapped[str | None]  # ...which is this


class CaptureRow(Table):
    __tablename__ = "captures"
    __table_args__ = (
        Index("ix_captures_doubtful", "boot", "id", sqlite_where=text("clock_trusted = 0")),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    time: Mapped[datetime] = mapped_column(index=True)
    source: Mapped[str]  # the kind of camera, or "ingest"
    origin: Mapped[str | None] = mapped_column(index=True)  # the file that it came from
    digest: Mapped[str] = mapped_column(index=True)  # the photo's SHA-256
    photo: Mapped[str | None]  # relative to the storage folder
    model: Mapped[str]
    quality: Mapped[str]
    card_id: Mapped[int | None] = mapped_column(ForeignKey("cards.id"), index=True)
    cover: Mapped[float | None]
    watched_from: Mapped[datetime | None]  # the good photo before, unless a gap lies between
    boot: Mapped[str | None]
    uptime: Mapped[float | None]
    clock_trusted: Mapped[bool | None]
    celsius: Mapped[float | None]
    humidity: Mapped[float | None]
    reviewed: Mapped[bool] = mapped_column(server_default=false())

    counts: Mapped[list["CountRow"]] = relationship()
    adjustments: Mapped[list["AdjustmentRow"]] = relationship()


class CountRow(Table):
    __tablename__ = "counts"
    __table_args__ = ({"sqlite_with_rowid": False},)

    capture_id: Mapped[int] = mapped_column(ForeignKey("captures.id"), primary_key=True)
    class_name: Mapped[str] = mapped_column(primary_key=True)
    present: Mapped[int]
    new: Mapped[int]
    undated: Mapped[int]


class AdjustmentRow(Table):
    __tablename__ = "adjustments"

    id: Mapped[int] = mapped_column(primary_key=True)
    capture_id: Mapped[int] = mapped_column(ForeignKey("captures.id"))  # the photo that told
    time: Mapped[datetime] = mapped_column(index=True)  # of the photo whose catch changes
    class_name: Mapped[str]
    count: Mapped[int]
    undated: Mapped[bool]
    reason: Mapped[str]


class MessageRow(Table):
    """Kept after delivery, as long as the counts."""

    __tablename__ = "messages"
    __table_args__ = (
        Index("ix_messages_key", "stream", "seq", unique=True),
        Index("ix_messages_waiting", "id", sqlite_where=text("delivered IS NULL")),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    stream: Mapped[str]
    seq: Mapped[int]
    topic: Mapped[str]
    payload: Mapped[str]
    delivered: Mapped[datetime | None]
