"""Alerts that are open, and those that were."""

from collections import defaultdict
from typing import Any

from trapd.agronomy.alerts import Alert, Concern
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text, as_time

_COLUMNS = "id, kind, subject, text, raised, cleared"


def save(sql: Sql, trap: str, alert: Alert) -> None:
    times = as_text(alert.raised), alert.cleared and as_text(alert.cleared)
    sql.execute(
        f"INSERT INTO alerts (trap, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET text = excluded.text, cleared = excluded.cleared",
        (trap, alert.id, alert.kind.value, alert.subject, alert.text, *times),
    )


def still_open(sql: Sql, trap: str | None = None) -> dict[str, list[Alert]]:
    """By trap, the most urgent first."""
    whose, values = ("", []) if trap is None else ("AND trap = ?", [trap])
    rows = sql.execute(f"SELECT trap, {_COLUMNS} FROM alerts WHERE cleared IS NULL {whose}", values)
    found = defaultdict(list)
    for owner, *row in sorted(rows, key=lambda row: (Concern(row[2]).urgency, row[3])):
        found[owner].append(_alert(*row))
    return found


def latest(sql: Sql, trap: str, most: int) -> list[Alert]:
    query = f"SELECT {_COLUMNS} FROM alerts WHERE trap = ? ORDER BY raised DESC, id LIMIT ?"
    return [_alert(*row) for row in sql.execute(query, [trap, most])]


def was_raised(sql: Sql, trap: str, kind: Concern, subject: str) -> bool:
    query = "SELECT 1 FROM alerts WHERE trap = ? AND kind = ? AND subject = ?"
    return sql.execute(query, [trap, kind.value, subject]).fetchone() is not None


def _alert(key: str, kind: str, subject: str, text: str, raised: str, cleared: Any) -> Alert:
    return Alert(key, Concern(kind), subject, text, as_time(raised), cleared and as_time(cleared))
