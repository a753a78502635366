"""Gives a restored backup the summaries that came after it, so that none is lost or repeated."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from trapd.store import backups
from trapd.store.sqlite import FILE_NAME, connect


class _Key(BaseModel):
    trap: str
    stream: str
    seq: int


def carry_over(restored: sqlite3.Connection, storage: Path) -> None:
    """Also begins a new stream, and notes what `service.recovery` has to do."""
    (last_id,) = restored.execute("SELECT coalesce(max(id), 0) FROM messages").fetchone()
    streams = {stream for (stream,) in restored.execute("SELECT DISTINCT stream FROM messages")}
    journal = [(payload, None) for payload in backups.journalled(storage)]
    found: dict[str, None] = {}
    for payload, delivered in (*_still_readable(storage / FILE_NAME), *journal):
        with suppress(ValidationError):
            key = _Key.model_validate_json(payload)
            found[key.stream] = None
            restored.execute(
                "INSERT INTO messages (stream, seq, topic, payload, delivered) "
                "VALUES (?, ?, ?, ?, ?) ON CONFLICT (stream, seq) "
                "DO UPDATE SET delivered = coalesce(delivered, excluded.delivered)",
                (key.stream, key.seq, f"trapwatch/{key.trap}/summary", payload, delivered),
            )
    # A trap that was set up afresh before the restore has reported the card's old catch again.
    repeated = next(iter(found), None) if streams and streams.isdisjoint(found) else None
    restored.execute(
        "INSERT OR IGNORE INTO state (id, stream, last_seq, owner, card_changed, tray_emptied) "
        "VALUES (1, '', 0, '', 0, 0)"
    )
    restored.execute(
        "UPDATE state SET owner = '', repeated_stream = ?, baseline_due = ?, "
        "rebuilt_up_to = coalesce(rebuilt_up_to, ?)",
        (repeated, not journal, last_id),
    )
    restored.execute("UPDATE captures SET boot = NULL")  # their times may have been repaired since


def _still_readable(path: Path) -> Iterator[tuple[str, str | None]]:
    with suppress(sqlite3.Error, ValueError), closing(connect(path, "ro")) as old:
        yield from old.execute("SELECT payload, delivered FROM messages ORDER BY id")
