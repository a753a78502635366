"""The grower's log, alerts and their queue, and the marks on each card's last photo."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Integer, LargeBinary, Text, text

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("cards", Column("markup", Text))
    op.add_column("cards", Column("marked_photo", Text))
    op.add_column("state", Column("previewed", DateTime))
    op.create_table(
        "logbook",
        Column("trap", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("time", DateTime, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("kind", "subject")),
        Column("count", Integer),
        Column("note", Text, nullable=False),
        Column("removed", Boolean, nullable=False),
    )
    op.create_table(
        "alerts",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("trap", "kind", "subject", "text")),
        Column("raised", DateTime, nullable=False),
        Column("cleared", DateTime),
    )
    op.create_index("ix_alerts_trap", "alerts", ["trap", "raised"])
    op.create_index("ix_alerts_open", "alerts", ["trap"], sqlite_where=text("cleared IS NULL"))
    op.create_table(
        "notices",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("destination", "topic")),
        Column("payload", LargeBinary, nullable=False),
        Column("retain", Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
