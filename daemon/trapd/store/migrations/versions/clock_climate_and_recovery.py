"""What the clock and the sensors said of each capture, and the state of a restore or a sleep."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Double, Integer, Text, false, text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("captures", Column("boot", Text))
    op.add_column("captures", Column("uptime", Double))
    op.add_column("captures", Column("clock_trusted", Boolean))
    op.add_column("captures", Column("celsius", Double))
    op.add_column("captures", Column("humidity", Double))
    op.add_column("captures", Column("reviewed", Boolean, nullable=False, server_default=false()))
    op.create_index(
        "ix_captures_doubtful", "captures", ["boot", "id"], sqlite_where=text("clock_trusted = 0")
    )
    op.add_column("state", Column("inode", Integer))
    op.add_column("state", Column("rebuilt_up_to", Integer))
    op.add_column("state", Column("baseline_due", Boolean, nullable=False, server_default=false()))
    op.add_column("state", Column("repeated_stream", Text))
    op.add_column("state", Column("stay_up_until", DateTime))
    op.add_column("state", Column("wake_at", DateTime))
