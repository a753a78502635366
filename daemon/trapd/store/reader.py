"""Opens the database for a command that only reads."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from trapd.errors import BusyError, StoreError
from trapd.store.sqlite import FILE_NAME, REVISION, connect, explained, revision_of


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A snapshot that never blocks the writer. A trap that has stored nothing reads as empty."""
    path = folder / FILE_NAME
    with explained(path), closing(_open(path)) as connection:
        connection.execute("BEGIN")
        yield connection


def _open(path: Path) -> sqlite3.Connection:
    revision = None
    if path.exists():
        with closing(connect(path, "ro")) as connection:
            revision = revision_of(connection)
    if revision == REVISION:
        return connect(path, "ro")

    from trapd.store.database import Database, migrate

    if revision is None:
        migrate(empty := connect(path, "memory"))
        return empty
    try:
        Database(path.parent).close()
    except BusyError:
        raise StoreError("the daemon is from before the upgrade; restart it") from None
    return connect(path, "ro")
