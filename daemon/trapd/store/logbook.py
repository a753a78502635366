"""The log of sprays, releases, lures, counts by eye and biofixes."""

from trapd.agronomy.logbook import Deed, Entry
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text, as_time


def enter(sql: Sql, trap: str, entry: Entry) -> None:
    """Or remove. An entry that has been removed stays so, in whatever order the two arrive."""
    said = entry.kind.value, entry.subject, entry.count, entry.note, entry.removed
    sql.execute(
        "INSERT INTO logbook (trap, id, time, kind, subject, count, note, removed)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (trap, id) DO UPDATE SET removed = logbook.removed OR excluded.removed",
        (trap, entry.id, as_text(entry.time), *said),
    )


def entries(sql: Sql, trap: str) -> list[Entry]:
    """Oldest first."""
    rows = sql.execute(
        "SELECT time, kind, subject, count, note, id FROM logbook"
        " WHERE trap = ? AND NOT removed ORDER BY time, id",
        [trap],
    )
    return [Entry(as_time(time), Deed(kind), *rest) for time, kind, *rest in rows]
