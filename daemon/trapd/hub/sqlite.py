"""The hub's store in one SQLite file."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from trapd.hub.store import HubStore
from trapd.store.sql import Sql
from trapd.store.sqlite import connect, explained, shared_folder


class SqliteStore(HubStore):
    dialect = "sqlite"

    def __init__(self, path: Path) -> None:
        self._path, self._held = path, ExitStack()
        with explained(path):
            shared_folder(path.parent)
            if not path.exists():  # closing it would drop the locks of this process's other threads
                path.touch(0o664)
            self._connection = self._held.enter_context(closing(connect(path, "rw")))
            for setting in (
                "busy_timeout = 30000",
                "journal_mode = WAL",
                "synchronous = FULL",
                "cache_size = -65536",  # kB; a batch touches a few pages for every trap
                "wal_autocheckpoint = 16384",
            ):
                self._connection.execute(f"PRAGMA {setting}")

    def reading(self) -> AbstractContextManager[Sql]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Sql]:
        return self._transaction("BEGIN IMMEDIATE")

    def insert(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        places = ", ".join("?" * len(columns.split(",")))
        self._connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)

    def try_lock(self, number: int) -> bool:
        with explained(self._path):
            name = self._path.with_name(f"hub-worker-{number}.lock")
            lock = os.open(name, os.O_CREAT | os.O_RDONLY, 0o664)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(lock)
                return False
        self._held.callback(os.close, lock)
        return True

    def has_tables(self, sql: Sql) -> bool:
        return sql.execute("SELECT 1 FROM sqlite_master WHERE name = 'hub'").fetchone() is not None

    def close(self) -> None:
        self._held.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Sql]:
        with explained(self._path), self._connection:
            self._connection.execute(begin)
            yield self._connection
