"""Captures, counts, cards and the outbox."""

from alembic import op
from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Text,
    text,
)

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "state",
        Column("id", Integer, primary_key=True),
        Column("stream", Text, nullable=False),
        Column("last_seq", Integer, nullable=False),
        Column("owner", Text, nullable=False),
        Column("paused_until", DateTime),
        Column("card_changed", Boolean, nullable=False),
        Column("tray_emptied", Boolean, nullable=False),
    )
    op.create_table(
        "cards",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("started", DateTime, nullable=False),
        Column("last_used", DateTime, nullable=False, index=True),
        Column("memory", LargeBinary),
    )
    op.create_table(
        "captures",
        Column("id", Integer, primary_key=True),
        Column("time", DateTime, nullable=False, index=True),
        Column("source", Text, nullable=False),
        Column("origin", Text, index=True),
        Column("digest", Text, nullable=False, index=True),
        Column("photo", Text),
        Column("model", Text, nullable=False),
        Column("quality", Text, nullable=False),
        Column("card_id", Integer, ForeignKey("cards.id"), index=True),
        Column("cover", Double),
        Column("watched_from", DateTime),
    )
    op.create_table(
        "counts",
        Column("capture_id", Integer, ForeignKey("captures.id"), primary_key=True),
        Column("class_name", Text, primary_key=True),
        Column("present", Integer, nullable=False),
        Column("new", Integer, nullable=False),
        Column("undated", Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "adjustments",
        Column("id", Integer, primary_key=True),
        Column("capture_id", Integer, ForeignKey("captures.id"), nullable=False),
        Column("time", DateTime, nullable=False, index=True),
        Column("class_name", Text, nullable=False),
        Column("count", Integer, nullable=False),
        Column("undated", Boolean, nullable=False),
        Column("reason", Text, nullable=False),
    )
    op.create_table(
        "messages",
        Column("id", Integer, primary_key=True),
        Column("stream", Text, nullable=False),
        Column("seq", Integer, nullable=False),
        Column("topic", Text, nullable=False),
        Column("payload", Text, nullable=False),
        Column("delivered", DateTime),
    )
    op.create_index("ix_messages_key", "messages", ["stream", "seq"], unique=True)
    op.create_index(
        "ix_messages_waiting", "messages", ["id"], sqlite_where=text("delivered IS NULL")
    )
