"""Opens the database: one writer, which survives a power cut, and any number of readers."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, StaticPool, create_engine, event, inspect
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from trapd.errors import BusyError, StoreError
from trapd.store.tables import REVISION, Table

FILE_NAME = "trapwatch.db"


class Database:
    """The writer's one connection, shared by its threads. Holds the trap's lock while open."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._turn = threading.Lock()
        with _explained(self._path):
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = _take_lock(folder / "writer.lock")
        try:
            with _explained(self._path):
                if not self._path.exists():
                    self._path.touch(0o664)  # SQLite's own 0644 would shut out the service's group
                connection = _connect(self._path, "rw")
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose a commit
                self._engine = _engine(connection, "BEGIN IMMEDIATE")
                _migrate(self._engine)
                # Only now: altering a table with these on can delete the rows that refer to it.
                connection.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            os.close(self._lock)
            raise

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        session = Session(self._engine, expire_on_commit=False)
        with self._turn, _explained(self._path), session, session.begin():
            yield session

    def close(self) -> None:
        with self._turn:
            self._engine.dispose()
        os.close(self._lock)


@contextmanager
def reading(folder: Path) -> Iterator[Session]:
    """A snapshot that never blocks the writer. A trap that has stored nothing reads as empty."""
    path = folder / FILE_NAME
    with _explained(path):
        if path.exists():
            with (
                closing(_connect(path, "ro")) as connection,
                Session(_engine(connection)) as session,
            ):
                revision = _revision(session.connection())
                if revision == REVISION:
                    yield session
                    return
                if revision is not None:
                    raise StoreError(
                        f"{path} has schema {revision} and this Trapwatch reads {REVISION}; "
                        "run `trapctl run` from the newer of the two"
                    )
        with (
            closing(_connect(path, "memory")) as connection,
            Session(_engine(connection)) as session,
        ):
            Table.metadata.create_all(session.connection())
            yield session


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def _engine(connection: sqlite3.Connection, begin: str = "BEGIN") -> Engine:
    engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
    # The driver's own BEGIN leaves reads and schema changes outside the transaction.
    event.listen(engine, "begin", lambda active: active.exec_driver_sql(begin))
    return engine


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        if (revision := _revision(connection)) == REVISION:
            return
        if revision is not None and int(revision) > int(REVISION):
            raise StoreError("the database was written by a newer Trapwatch; upgrade this one")
        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "trapd.store:migrations")
        command.upgrade(settings, REVISION)


def _take_lock(path: Path) -> int:
    """The kernel lets go of it when the process dies, however that happens."""
    lock = os.open(path, os.O_CREAT | os.O_RDONLY, 0o664)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise BusyError(f"another trapctl is already writing to {path.parent}") from None
    return lock


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (DatabaseError, sqlite3.DatabaseError) as error:
        raise StoreError(f"the database {path}: {getattr(error, 'orig', error)}") from None
    except OSError as error:
        raise StoreError(f"cannot use {path.parent}: {error.strerror}; check storage.dir") from None
