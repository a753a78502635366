"""Damage, backups and restores, with the real daemon and a real Mosquitto."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from scripts.loopback import wait_for
from tests.support.scenes import jpeg, only_flies
from tests.support.site import FOLDER, SELDOM, mqtt
from trapd.config import load_config
from trapd.farm import farm_of
from trapd.service.requests import Review
from trapd.store import outbox, reviews
from trapd.store.database import Database
from trapd.store.restoring import mended, stage


@pytest.fixture
def trap(site, broker, farm):
    """Its card has 3, 6, 9... insects in its photos."""
    for number in range(1, 6):
        (site.photos / f"{number}.jpg").write_bytes(jpeg(3 * number))
    site.configure(FOLDER, SELDOM, mqtt(broker.url))
    return site


def capture(trap, farm):
    summary = trap.json("capture")
    wait_for(lambda: summary in farm.summaries, "the summary")
    return summary


def started(trap, farm):
    trap.start()
    wait_for(lambda: farm.summaries, "the first summary")


def scribble(path, start, length):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xa5" * length)


def table_page(path, table):
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT (rootpage - 1) * 4096 FROM sqlite_master WHERE name = ?"
        return database.execute(query, [table]).fetchone()[0]


DAMAGE = {
    "header": lambda path: scribble(path, 0, 100),
    "a page": lambda path: scribble(path, table_page(path, "counts"), 4096),
    "emptied": lambda path: path.write_bytes(b""),
    "schema": lambda path: scribble(path, path.read_bytes().index(b"TABLE counts"), 4),
}


def test_a_review_and_the_log_outlast_the_database(site):
    site.run("capture")
    trap = farm_of(load_config(site.folder / "trapwatch.toml"))
    with trap.reading() as sql:
        (card,), markup = reviews.marked_cards(sql), reviews.markup_of(sql, 1)
    doubted = replace(markup, marks=[mark._replace(name=None) for mark in markup.marks]).to_json()
    assert trap.ask(Review(photo=card.photo), doubted.encode()).count < 0
    site.run("log", "add", "spray", "soap")
    DAMAGE["emptied"](site.storage / "trapwatch.db")

    assert trap.ask(Review(photo=card.photo), doubted.encode()).count == 0
    assert site.json("counts")["totals"] == only_flies(0)
    assert [entry["subject"] for entry in site.json("log", "list")["log"]] == ["soap"]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_set_aside_and_nothing_is_counted_twice(trap, farm, damage):
    started(trap, farm)
    capture(trap, farm)
    daemon = trap.daemons.pop()
    daemon.terminate()
    daemon.wait()
    DAMAGE[damage](path := trap.storage / "trapwatch.db")
    damaged = path.read_bytes()

    trap.start()
    third = capture(trap, farm)
    assert (third["seq"], third["new"]) == (1, only_flies(3))
    assert farm.totals == trap.json("counts")["totals"] == only_flies(9)
    assert (trap.storage / "set-aside/damaged-1/trapwatch.db").read_bytes() == damaged
    (problem,) = trap.status()["problems"]
    assert "was restored. Later captures rebuilt from their summaries: 1. Missing: no" in problem


def test_damage_under_a_running_daemon_with_a_bad_backup_too(trap, farm):
    started(trap, farm)
    capture(trap, farm)
    scribble(next(trap.storage.glob("backups/*.db")), 4096, 20_000)
    with closing(sqlite3.connect(path := trap.storage / "trapwatch.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    scribble(path, table_page(path, "counts"), 4096)
    assert "damaged" in trap.run("capture", status=1).stderr
    trap.wait_for_log("from their summaries: 2")
    capture(trap, farm)
    assert farm.totals == trap.json("counts")["totals"] == only_flies(9)
    assert "There was no sound backup" in trap.status()["problems"][0]


def test_an_offline_trap_loses_no_summary_with_its_database_and_a_photo(trap, farm):
    taken = [trap.json("capture") for _ in range(3)]
    (trap.storage / taken[1]["photo"]).unlink()
    (trap.storage / "trapwatch.db").unlink()
    trap.start()
    capture(trap, farm)
    assert farm.summaries[:3] == taken
    assert farm.totals == trap.json("counts")["totals"] == only_flies(12)


@pytest.mark.parametrize("renames", range(4))
def test_a_restore_that_a_power_cut_interrupts_is_finished(tmp_path, monkeypatch, renames):
    def cut_short(rename):
        def counted(*arguments):
            if next(done) == renames:
                raise KeyboardInterrupt
            return rename(*arguments)

        return counted

    for name in "backup", "trap":
        with closing(Database(tmp_path / name)) as database, database.transaction() as session:
            outbox.open_stream(session, name, 1)
            outbox.enqueue(
                session, name, 1, "", json.dumps({"trap": "t", "stream": name, "seq": 1})
            )
    stage(tmp_path / "backup/trapwatch.db", storage := tmp_path / "trap")
    done = count()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", cut_short(Path.rename))
        with pytest.raises(KeyboardInterrupt), mended(storage):
            pass
    with mended(storage) as database, database.transaction() as session:
        state = outbox.state_of(session)
    assert (state.repeated_stream, state.rebuilt_up_to, state.baseline_due) == ("trap", 1, False)
    assert (storage / "set-aside/replaced-1/trapwatch.db").exists()


def test_a_card_whose_memory_has_rotted_is_not_counted_again(trap):
    trap.run("capture")
    with closing(sqlite3.connect(trap.storage / "trapwatch.db")) as database, database:
        (memory,) = database.execute("SELECT memory FROM cards").fetchone()
        database.execute("UPDATE cards SET memory = ?", [memory[:900] + b"rot" + memory[903:]])
    assert [trap.json("capture")["new"] for _ in range(2)] == [only_flies(0), only_flies(3)]


def test_a_restore_under_the_daemon_keeps_unsent_summaries_and_repeats_no_catch(trap, broker, farm):
    started(trap, farm)
    assert trap.json("backup", "copy.db")["captures"] == 1
    assert "exists already" in trap.run("backup", "copy.db", status=1).stderr
    old = capture(trap, farm)
    broker.close()
    trap.run("capture")
    assert trap.json("restore", "copy.db")["captures"] == 3
    broker.start()
    assert capture(trap, farm)["stream"] != old["stream"]
    assert (farm.totals, farm.clashes) == (trap.json("counts")["totals"], 0) == (only_flies(12), 0)


@pytest.mark.parametrize("started_first", [False, True])
def test_a_restore_onto_a_new_sd_card_reports_no_old_insect_again(trap, farm, started_first):
    started(trap, farm)
    trap.run("backup", "copy.db")
    capture(trap, farm)
    trap.kill()
    shutil.rmtree(trap.storage)
    (trap.photos / "1.jpg").unlink()
    (trap.photos / "2.jpg").rename(trap.photos / "2-again.jpg")
    if started_first:
        trap.start()
        wait_for(lambda: farm.totals == only_flies(12), "the card to be counted afresh")
    trap.run("restore", "copy.db")
    if not started_first:
        trap.start()
        assert capture(trap, farm)["new"] == only_flies(0)
    capture(trap, farm)
    assert farm.totals == only_flies(9)


def test_what_is_no_sound_backup_is_refused_and_changes_nothing(trap):
    trap.run("capture")
    trap.run("backup", "copy.db")
    scribble(trap.folder / "copy.db", table_page(trap.folder / "copy.db", "counts"), 4096)
    (trap.folder / "empty.db").touch()
    causes = {
        "copy.db": "copy.db is damaged",
        "empty.db": "not a trap's",
        "photos/1.jpg": "not a database",
    }
    for file, cause in causes.items():
        assert cause in trap.run("restore", file, status=1).stderr
    assert trap.json("capture")["seq"] == 2


def test_a_backup_is_made_each_day_and_five_are_kept(site, world):
    site.start()
    site.wait_for_log("photo 1:")
    for day in range(6):
        world.pass_time(hours=25)
        site.wait_for_log(f"photo {day + 2}:")
    kept = sorted(path.name[:14] for path in site.storage.glob("backups/*.db"))
    assert kept == [f"{day:05}-202706{day:02}" for day in range(3, 8)]
