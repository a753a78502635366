"""Opens the database for its one writer, so that it survives a power cut."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import cast

from sqlalchemy import Engine, StaticPool, create_engine, event
from sqlalchemy.orm import Session

from trapd.errors import BusyError, DamagedError
from trapd.store import backups, outbox, space
from trapd.store.sql import Sql
from trapd.store.sqlite import FILE_NAME, REVISION, connect, explained, revision_of, shared_folder
from trapd.store.tables import Table


class Database:
    """The writer's one connection, shared by its threads. Holds the trap's lock while open."""

    def __init__(self, folder: Path, *, locked: bool = False) -> None:
        self.path = folder / FILE_NAME
        self.damaged = False
        self._turn = threading.Lock()
        with ExitStack() as opening, explained(self.path):
            if not locked:
                opening.enter_context(writers_lock(folder))
            if not self.path.exists():
                self.path.touch(0o664)  # SQLite's own 0644 would shut out the service's group
            self._connection = opening.enter_context(closing(connect(self.path, "rw")))
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose a commit
            self._engine = migrate(self._connection)
            # Only now: altering a table with these on can delete the rows that refer to it.
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._held = opening.pop_all()

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with self.connection(), Session(self._engine, expire_on_commit=False) as session:
            with session.begin():
                yield session
            if payloads := session.info.get(outbox.ENQUEUED):
                backups.add_to_journal(self.path.parent, payloads)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """For the queries that readers share."""
        try:
            with self._turn, explained(self.path):
                yield self._connection
        except DamagedError:
            self.damaged = True
            raise

    reading = connection

    @contextmanager
    def writing(self) -> Iterator[Sql]:
        with self.transaction() as session:
            yield sql_of(session)

    def close(self) -> None:
        with self._turn:
            self._held.close()


def sql_of(session: Session) -> Sql:
    """For the queries that a hub shares, within the session's transaction."""
    return cast(Sql, session.connection().connection.driver_connection)


def migrate(connection: sqlite3.Connection) -> Engine:
    engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
    # The driver's own BEGIN leaves reads and schema changes outside the transaction.
    event.listen(engine, "begin", lambda active: active.exec_driver_sql("BEGIN IMMEDIATE"))
    if (revision := revision_of(connection)) is None:
        with engine.begin() as transaction:
            Table.metadata.create_all(transaction)
            transaction.exec_driver_sql(
                "CREATE TABLE alembic_version (version_num TEXT PRIMARY KEY)"
            )
            transaction.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (REVISION,))
    elif revision != REVISION:
        from alembic import command, config  # it would stay in the daemon's memory all season

        with engine.begin() as transaction:
            settings = config.Config(attributes={"connection": transaction})
            settings.set_main_option("script_location", "trapd.store:migrations")
            command.upgrade(settings, REVISION)
    return engine


@contextmanager
def writers_lock(folder: Path) -> Iterator[None]:
    """The kernel lets go of it when the process dies, however that happens."""
    with explained(folder / FILE_NAME):
        shared_folder(folder)
        lock = os.open(folder / "writer.lock", os.O_CREAT | os.O_RDONLY, 0o664)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BusyError(f"another trapctl is already writing to {folder}") from None
        space.tend_reserve(folder)
        yield
    finally:
        os.close(lock)
