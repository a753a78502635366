"""The hub's schema. Its captures, counts and adjustments read like a trap's own."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from trapd.store.shared_tables import add_shared_tables

metadata = MetaData()
add_shared_tables(metadata)

Table(
    "hub",
    metadata,
    Column("id", Text, primary_key=True),  # names its sessions at the broker
    Column("version", Integer, nullable=False),
)
Table(
    "traps",
    metadata,
    Column("id", Text, primary_key=True),
    Column("heard", DateTime, nullable=False),  # by the hub's clock, like `due`
    Column("due", DateTime),
    Column("status", Text),
    Column("glance", Text),
    Column("looked", DateTime),  # when the rules were last applied...
    Column("stale", Boolean, nullable=False),  # ...and whether there has been news since
)
Table(
    "previews",
    metadata,
    Column("trap", Text, primary_key=True),
    Column("jpeg", LargeBinary, nullable=False),
)
Table(
    "streams",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("trap", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("last", BigInteger, nullable=False, server_default="0"),  # the highest seq heard of
    Column("held", BigInteger, nullable=False, server_default="0"),
    Column("missed", BigInteger, nullable=False, server_default="0"),  # at the last check
    Column("asks", Integer, nullable=False, server_default="0"),  # since that number changed
    Column("ask_at", DateTime),
    UniqueConstraint("trap", "name"),
)
# One row for each summary, corrections too. Its id is its stream's, times 2^32, plus its seq.
Table(
    "captures",
    metadata,
    Column(
        "id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False
    ),
    Column("trap", Text, nullable=False),
    Column("time", DateTime, nullable=False),
    Column("told_time", DateTime),  # where a repair of the trap's clock may change `time`
    Column("source", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("quality", Text, nullable=False),
    Column("card_id", BigInteger),
    Column("cover", Double),
    Column("watched_from", DateTime),
    Column("photo", Text),
    Column("celsius", Double),
    Column("humidity", Double),
    Column("digest", BigInteger, nullable=False),  # of the payload
    Index("ix_captures_trap", "trap", "time"),
)
Table(
    "counts",
    metadata,
    Column("capture_id", BigInteger, primary_key=True),
    Column("class_name", Text, primary_key=True),
    *(Column(name, Integer, nullable=False) for name in ("present", "new", "undated")),
    sqlite_with_rowid=False,
)
Table(
    "adjustments",
    metadata,
    Column("capture_id", BigInteger, nullable=False, index=True),
    Column("trap", Text, nullable=False),
    Column("time", DateTime, nullable=False),
    Column("told_time", DateTime, nullable=False),
    Column("class_name", Text, nullable=False),
    Column("count", Integer, nullable=False),
    Column("undated", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Index("ix_adjustments_trap", "trap", "time"),
)
Table(
    "retimes",
    metadata,
    Column("capture_id", BigInteger, nullable=False, index=True),  # of the correction
    Column("was", DateTime, nullable=False),
    Column("time", DateTime, nullable=False),
    Column("watched_from", DateTime),
)
Table(
    "set_aside",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", DateTime, nullable=False),
    Column("topic", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("payload", LargeBinary, nullable=False),  # its beginning
)
