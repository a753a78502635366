import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks.harness import fed_trap
from tests.support.scenes import card, flies, only_flies
from trapd.devices.simulated.cards import SimulatedCards
from trapd.errors import BusyError, StoreError
from trapd.store import outbox, overview
from trapd.store.database import Database
from trapd.store.reader import reading
from trapd.store.restoring import stage
from trapd.store.sqlite import FILE_NAME
from trapd.store.tables import Table

STORED = Path(__file__).parent / "stored"
FIRST_RELEASE = gzip.decompress((STORED / "schema-1.db.gz").read_bytes())


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


def test_the_migrations_build_the_tables_that_the_code_expects(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(FIRST_RELEASE)
    with closing(Database(tmp_path)) as database, database.transaction() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Table.metadata) == []
        )


def test_commits_are_durable_and_references_checked(database):
    with database.transaction() as session:
        ask = session.connection().exec_driver_sql
        settings = [
            ask(f"PRAGMA {p}").scalar() for p in ("journal_mode", "synchronous", "foreign_keys")
        ]
    assert settings == ["wal", 2, 1]


def test_there_is_one_writer_at_a_time(database, tmp_path):
    with pytest.raises(BusyError):
        Database(tmp_path)


def test_reading_a_trap_that_has_stored_nothing_creates_nothing(tmp_path):
    with reading(tmp_path / "absent") as connection:
        assert overview.totals(connection).captures == 0
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_or_newer_database_is_refused_and_left_alone(tmp_path):
    Database(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(StoreError, match="newer Trapwatch"):
        Database(tmp_path)
    (tmp_path / FILE_NAME).write_bytes(b"x" * 5000)
    with pytest.raises(StoreError, match="not a database"):
        Database(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == b"x" * 5000


def test_the_stream_lasts_until_the_card_is_in_another_pi_or_the_file_is_a_copy(database):
    streams = []
    for owner, inode in ("north-3@aa", 1), ("north-3@aa", 1), ("north-3@bb", 1), ("north-3@bb", 2):
        with database.transaction() as session:
            streams.append(outbox.open_stream(session, owner, inode).stream)
    assert streams[0] == streams[1] != streams[2] != streams[3]


def test_if_the_message_cannot_be_stored_neither_is_the_count(monkeypatch):
    def fail(**_):
        raise RuntimeError("power cut")

    with fed_trap() as trap:
        trap.show(card(flies(5)))
        with monkeypatch.context() as patch:
            patch.setattr("trapd.store.outbox.MessageRow", fail)
            with pytest.raises(RuntimeError):
                trap.show(card(flies(8)))
        again = trap.show(card(flies(8)))
    assert (again.seq, again.new) == (2, only_flies(3))


@pytest.mark.parametrize("schema", [1, 2])
def test_what_an_earlier_release_stored_is_read_whole_and_counted_on(site, schema):
    """Five simulated photos, as that release reported them. Its one class was `insect`."""
    site.storage.mkdir()
    stored = gzip.decompress((STORED / f"schema-{schema}.db.gz").read_bytes())
    (site.storage / FILE_NAME).write_bytes(stored)
    assert (
        site.json("export") == json.loads((STORED / f"schema-{schema}.json").read_text())["export"]
    )
    assert site.json("capture")["card"] == 1
    assert sum(site.json("counts")["totals"].values()) == SimulatedCards().caught(6)
    (site.folder / "old.db").write_bytes(stored)
    stage(site.folder / "old.db", site.storage)
