"""What `status` asks of the store. Plain SQL, so that it answers without loading SQLAlchemy."""

import sqlite3
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from trapd.days import EARLIEST
from trapd.store.sqlite import as_text, as_time
from trapd.tally import INGEST, Counts, Quality
from trapdetect.files import natural_order

SET_ASIDE = "set-aside"
DAMAGE_NOTE = "what-happened.txt"

_CAPTURES = "SELECT id, time, quality, card_id, cover, photo, celsius, humidity FROM captures"


class Capture(NamedTuple):
    id: int
    time: datetime
    quality: Quality
    card: int | None
    cover: float | None
    photo: str | None
    celsius: float | None
    humidity: float | None


class Totals(NamedTuple):
    captures: int
    waiting: int  # messages
    misdated: int  # captures with a time that cannot be right
    paused_until: datetime | None


def totals(connection: sqlite3.Connection) -> Totals:
    captures, waiting, misdated, paused_until = connection.execute(
        "SELECT (SELECT count(*) FROM captures),"
        " (SELECT count(*) FROM messages WHERE delivered IS NULL),"
        " (SELECT count(*) FROM captures WHERE clock_trusted = 0 AND time < ?),"
        " (SELECT paused_until FROM state)",
        [as_text(EARLIEST)],
    ).fetchone()
    return Totals(captures, waiting, misdated, paused_until and as_time(paused_until))


def latest_capture(connection: sqlite3.Connection) -> Capture | None:
    """The trap's own last photo, whatever its clock said, or a later one that was ingested."""
    own = f"SELECT id FROM captures WHERE source != '{INGEST}' ORDER BY id DESC LIMIT 1"
    return _one(connection, f"WHERE id >= coalesce(({own}), 0) ORDER BY +time DESC, id DESC")


def ends_of_card(connection: sqlite3.Connection, card: int) -> tuple[Capture, Capture] | None:
    """Its first and last good photos."""
    good = "WHERE card_id = ? AND cover IS NOT NULL ORDER BY id"
    first, last = _one(connection, good, card), _one(connection, f"{good} DESC", card)
    return (first, last) if first and last else None


def present_in(connection: sqlite3.Connection, capture: Capture) -> Counts:
    query = "SELECT class_name, present FROM counts WHERE capture_id = ?"
    return dict(connection.execute(query, [capture.id]).fetchall())


def streams(connection: sqlite3.Connection, topic: str) -> dict[str, int]:
    """The last `seq` of each stream that was sent under this topic, oldest first."""
    query = """
        SELECT stream, seq FROM messages JOIN
        (SELECT stream, max(seq) AS seq FROM messages GROUP BY stream) USING (stream, seq)
        WHERE topic = ? ORDER BY id"""
    return dict(connection.execute(query, [topic]).fetchall())


def is_rebuilding(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM state WHERE rebuilt_up_to >= 0").fetchall())


def position(connection: sqlite3.Connection) -> tuple[str, int]:
    """The stream in use, and its last `seq`."""
    stream, seq = connection.execute("SELECT stream, last_seq FROM state").fetchone() or ("", 0)
    return stream, seq


def damage_notes(storage: Path) -> list[Path]:
    return sorted(storage.glob(f"{SET_ASIDE}/damaged-*/{DAMAGE_NOTE}"), key=natural_order)


def _one(connection: sqlite3.Connection, choice: str, *values: object) -> Capture | None:
    row = connection.execute(f"{_CAPTURES} {choice} LIMIT 1", values).fetchone()
    return Capture(row[0], as_time(row[1]), Quality(row[2]), *row[3:]) if row else None
