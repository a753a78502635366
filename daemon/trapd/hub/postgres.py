"""The hub's store in PostgreSQL."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from psycopg.types.string import TextLoader

from trapd.errors import ConfigError, StoreError
from trapd.hub.store import HubStore
from trapd.store.sql import Rows, Sql

_LOCKS = 0x74726170  # "trap": sets our advisory locks apart from other programs'
_WRITER = -1


class PostgresStore(HubStore):
    dialect = "postgresql"

    def __init__(self, url: str) -> None:
        if not _is_well_formed(url):  # the driver's own complaint would quote the password
            raise ConfigError(
                "hub.database is not a URL; write @ as %40 and / as %2F in a password"
            )
        with _explained():
            self._connection = psycopg.connect(
                url, autocommit=True, connect_timeout=10, client_encoding="utf8", keepalives_idle=60
            )
            # Times travel as text, as they do with SQLite.
            self._connection.adapters.register_loader("timestamp", TextLoader)
            self._connection.execute(
                "SET DateStyle = ISO; SET jit = off; SET tcp_keepalives_idle = 60"
            )

    def execute(self, query: str, values: Sequence[Any] = (), /) -> Rows:
        return self._connection.execute(query.replace("?", "%s").encode(), values)

    def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> None:
        self._connection.cursor().executemany(query.replace("?", "%s").encode(), rows)

    def reading(self) -> AbstractContextManager[Sql]:
        return self._transaction("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def writing(self) -> AbstractContextManager[Sql]:
        return self._transaction(f"SELECT pg_advisory_xact_lock({_LOCKS}, {_WRITER})")

    def insert(self, table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self._connection.cursor().copy(
                f"COPY {table} ({columns}) FROM STDIN".encode()
            ) as copy:
                for row in rows:
                    copy.write_row(row)

    def try_lock(self, number: int) -> bool:
        with _explained():
            return bool(
                self.execute(f"SELECT pg_try_advisory_lock({_LOCKS}, {number})").fetchone()[0]
            )

    def has_tables(self, sql: Sql) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE tablename = 'hub' AND schemaname = current_schema()"
        return sql.execute(query).fetchone() is not None

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _transaction(self, first: str) -> Iterator[Sql]:
        with _explained(), self._connection.transaction():
            self.execute(first)
            yield self


def _is_well_formed(url: str) -> bool:
    try:
        parts = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        return False
    return not any("@" in str(parts.get(name)) for name in ("host", "port", "dbname"))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise StoreError(f"PostgreSQL: {str(error).partition(chr(10))[0]}") from None
