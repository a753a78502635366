"""The database file itself. Nothing here needs SQLAlchemy, which takes long to import."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from trapd.errors import DamagedError, StoreError

FILE_NAME = "trapwatch.db"
REVISION = "3"


def connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def shared_folder(folder: Path) -> None:
    """Where a group shares it, whatever this process writes stays open to that group."""
    with explained(folder / FILE_NAME):
        folder.mkdir(parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o020:
            os.umask(os.umask(0o077) & ~0o070)


def revision_of(connection: sqlite3.Connection) -> str | None:
    """None for an empty database. One from a later release is refused."""
    if not connection.execute(
        "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"
    ).fetchall():
        return None
    (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if revision and not str(revision).isdecimal():
        raise DamagedError("the database is damaged, or not a trap's")
    if revision and int(revision) > int(REVISION):
        raise StoreError("the database was written by a newer Trapwatch; upgrade this one")
    return str(revision) if revision else None


def check_whole(connection: sqlite3.Connection, path: Path) -> None:
    """Reads every page, so it takes as long as copying the file."""
    with explained(path):
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise DamagedError(f"the database {path} is damaged: {verdict.splitlines()[-1]}")


def copy_checked(source: sqlite3.Connection, copy: Path) -> None:
    """A consistent copy in one file, even while the source is being written."""
    copy.unlink(missing_ok=True)
    copy.touch(0o664)
    try:
        with closing(connect(copy, "rw")) as target:
            target.execute("PRAGMA journal_mode = OFF")  # a half-made copy is thrown away anyway
            source.backup(target)
            target.execute("PRAGMA journal_mode = DELETE")
            check_whole(target, Path(source.execute("PRAGMA database_list").fetchone()[2]))
    except BaseException:
        copy.unlink()
        raise


def as_text(time: datetime) -> str:
    """As SQLAlchemy stores a time."""
    return time.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def as_time(text: str) -> datetime:
    return datetime.fromisoformat(f"{text}Z")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot use {path.parent}: {error.strerror}; check storage.dir") from None
    except Exception as error:
        cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's
        if isinstance(cause, UnicodeDecodeError):  # from the driver, on quoting a garbled schema
            raise DamagedError(f"the database {path} is damaged: its schema is garbled") from None
        if not isinstance(cause, sqlite3.DatabaseError):
            raise
        if getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedError(f"the database {path} is damaged: {cause}") from None
        raise StoreError(f"the database {path}: {cause}") from None
