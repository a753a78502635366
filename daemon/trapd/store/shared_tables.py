"""The tables that a trap's database and a hub's both have."""

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)


def add_shared_tables(metadata: MetaData) -> None:
    Table(
        "logbook",
        metadata,
        Column("trap", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("time", DateTime, nullable=False),
        Column("kind", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("count", Integer),
        Column("note", Text, nullable=False),
        Column("removed", Boolean, nullable=False),
    )
    is_open = text("cleared IS NULL")
    Table(
        "alerts",
        metadata,
        Column("id", Text, primary_key=True),
        Column("trap", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("raised", DateTime, nullable=False),
        Column("cleared", DateTime),
        Index("ix_alerts_trap", "trap", "raised"),
        Index("ix_alerts_open", "trap", sqlite_where=is_open, postgresql_where=is_open),
    )
    Table(
        "notices",
        metadata,
        Column("id", Integer, primary_key=True),
        Column("destination", Text, nullable=False),
        Column("topic", Text, nullable=False),
        Column("payload", LargeBinary, nullable=False),
        Column("retain", Boolean, nullable=False),
        sqlite_autoincrement=True,  # or one that replaces another in flight would share its fate
    )
