"""What the hub needs of SQLite and of PostgreSQL alike."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from trapd.errors import StoreError, TrapError
from trapd.store.sql import Sql

VERSION = 1
SEQS = 2**32  # in a stream


class HubStore(ABC):
    """One connection, for one thread."""

    dialect: ClassVar[str]

    @abstractmethod
    def reading(self) -> AbstractContextManager[Sql]:
        """A snapshot that blocks nobody."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Sql]:
        """One transaction, with no other writer at work."""

    @abstractmethod
    def insert(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        """In bulk, within `writing`."""

    @abstractmethod
    def try_lock(self, number: int) -> bool:
        """It is held until this is closed, or the process dies."""

    @abstractmethod
    def has_tables(self, sql: Sql) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    def prepare(self) -> None:
        with self.reading() as sql:
            is_ready = self.has_tables(sql)
        if not is_ready:
            with self.writing() as sql:
                if not self.has_tables(sql):  # another worker may have been quicker
                    self._create(sql)
        with self.reading() as sql:
            self.id, version = sql.execute("SELECT id, version FROM hub").fetchone()
        if version > VERSION:
            raise StoreError(
                "the hub's database was written by a newer Trapwatch; upgrade this one"
            )

    def _create(self, sql: Sql) -> None:
        from sqlalchemy import create_mock_engine

        from trapd.hub.tables import metadata

        def run(statement: Any, *_: object, **__: object) -> None:
            sql.execute(str(statement.compile(dialect=engine.dialect)))

        engine = create_mock_engine(f"{self.dialect}://", run)
        metadata.create_all(engine, checkfirst=False)
        sql.execute("INSERT INTO hub (id, version) VALUES (?, ?)", [secrets.token_hex(6), VERSION])


@contextmanager
def open_store(database: str | Path) -> Iterator[HubStore]:
    """PostgreSQL's URL, or SQLite's file."""
    store = _connect(database)
    try:
        store.prepare()
        yield store
    finally:
        store.close()


def _connect(database: str | Path) -> HubStore:
    if isinstance(database, Path):
        from trapd.hub.sqlite import SqliteStore

        return SqliteStore(database)
    try:
        from trapd.hub.postgres import PostgresStore
    except ImportError:
        raise TrapError(
            'PostgreSQL needs a driver; in the clone, run pip install ".[hub]"'
        ) from None
    return PostgresStore(database)
