import sqlite3
from collections import namedtuple
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks.harness import fed_trap
from tests.support.scenes import card, flies
from trapd.errors import BusyError, StoreError
from trapd.store import captures, outbox
from trapd.store.database import FILE_NAME, Database, reading
from trapd.store.tables import Table


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


def test_the_migrations_build_the_tables_that_the_code_expects(database):
    with database.transaction() as session:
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
    with reading(tmp_path / "absent") as session:
        assert captures.count(session) == 0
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


def test_the_stream_lasts_until_the_card_is_in_another_pi(database):
    streams = []
    for owner in "north-3@aa", "north-3@aa", "north-3@bb":
        with database.transaction() as session:
            streams.append(outbox.open_stream(session, owner).stream)
    assert streams[0] == streams[1] != streams[2]


def test_if_the_message_cannot_be_stored_neither_is_the_count(monkeypatch):
    def fail(**_):
        raise RuntimeError("power cut")

    with fed_trap() as trap:
        trap.show(card(flies(5)))
        with monkeypatch.context() as patch:
            patch.setattr("trapd.service.recorder.MessageRow", fail)
            with pytest.raises(RuntimeError):
                trap.show(card(flies(8)))
        again = trap.show(card(flies(8)))
    assert (again.seq, again.new) == (2, {"insect": 3})


def test_on_a_nearly_full_disk_the_count_is_kept_and_the_photo_is_not(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(50_000_000))
    with fed_trap() as trap:
        summary = trap.show(card(flies(5)))
    assert (summary.photo, summary.present) == (None, {"insect": 5})
