from contextlib import closing

import pytest

from scripts.loopback import Postgres
from trapd.hub.store import open_store


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        server.start()
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """An empty PostgreSQL's URL, or None for SQLite."""
    if request.param == "sqlite":
        return None
    server = request.getfixturevalue("postgres")
    with open_store(server.url) as store, store.writing() as sql:
        sql.execute("DROP SCHEMA public CASCADE")
        sql.execute("CREATE SCHEMA public")
    return server.url


@pytest.fixture
def store(database, tmp_path):
    with open_store(database or tmp_path / "hub.db") as store:
        yield store
