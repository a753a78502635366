"""Checked copies of the database: the trap's own, and those that people ask for."""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from trapd.errors import StoreError
from trapd.store.files import put_in_place
from trapd.store.sqlite import connect, copy_checked, explained, revision_of

KEPT = 5
STAGED = "restore.db"  # takes the database's place when a writer next opens it

_NAME = re.compile(r"(\d+)-(\d{8}T\d{6}Z)\.db")


class Backup(NamedTuple):
    number: int  # orders them, whatever the clock did
    time: datetime
    path: Path


def backups(storage: Path) -> list[Backup]:
    """The newest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in storage.glob("backups/*.db"))
    found = (Backup(int(n[1]), datetime.fromisoformat(n[2]), path) for n, path in named if n)
    return sorted(found, reverse=True)


def add_backup(connection: sqlite3.Connection, storage: Path, time: datetime) -> None:
    """The oldest is dropped only once the new one has passed its check."""
    earlier = backups(storage)
    number = earlier[0].number + 1 if earlier else 1
    (storage / "backups").mkdir(exist_ok=True)
    name = f"{number:05}-{time.astimezone(UTC):%Y%m%dT%H%M%SZ}.db"
    save_copy(connection, storage / "backups" / name, storage / "backup.partial")
    for old in earlier[KEPT - 1 :]:
        old.path.unlink()


def save_copy(connection: sqlite3.Connection, path: Path, partial: Path) -> None:
    copy_checked(connection, partial)
    put_in_place(partial, path)


def stage(backup: Path, storage: Path) -> None:
    """Check `backup`, and lay a copy ready to be restored."""
    if not backup.is_file():
        raise StoreError(f"there is no backup {backup}")
    # Immutable, so that it can be read from a read-only stick; unless its journal lies beside it.
    mode = "ro" if backup.with_name(f"{backup.name}-wal").exists() else "ro&immutable=1"
    with explained(backup), closing(connect(backup, mode)) as source:
        if revision_of(source) is None or not source.execute(_HAS_CAPTURES).fetchall():
            raise StoreError(f"{backup} is not a trap's database")
        save_copy(source, storage / STAGED, storage / "restore.partial")


_HAS_CAPTURES = "SELECT 1 FROM sqlite_master WHERE name = 'captures'"
