"""The real `trapctl run`."""

import hashlib
import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.scenes import card, flies, jpeg, only_flies
from tests.support.site import EVERY_SECOND, FOLDER, SELDOM, SIMULATED
from trapd.devices.jpeg import encode


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_takes_a_photo_at_first_start_and_stops_cleanly(site, stop):
    site.configure(SIMULATED, SELDOM)
    daemon = site.start()
    site.wait_for_log("photo 1:")
    status = site.json("status")
    assert (status["running"], status["captures"], status["problems"]) == (True, 1, [])
    assert "already writing" in site.run("run", status=1).stderr

    daemon.send_signal(stop)
    assert daemon.wait(20) == 0
    assert "not running" in site.run("status", status=1).stdout
    site.start()
    assert site.status()["captures"] == 1


def test_bad_files_are_named_once_and_the_rest_are_taken_once_across_restarts(site):
    photos = {"1.jpg": jpeg(2), "2.jpg": b"", "3.jpg": jpeg(3)[:9000], "4.jpg": jpeg(5)}
    for name, content in photos.items():
        (site.photos / name).write_bytes(content)
    site.configure(FOLDER, EVERY_SECOND)
    daemon = site.start()
    site.wait_for_log("waiting for more")
    assert site.log.count("2.jpg: the file is empty") == site.log.count("truncated") == 1

    daemon.kill()
    daemon.wait()
    (site.photos / "3.jpg").write_bytes(jpeg(6))
    site.start()
    site.wait_for_log("waiting for more", times=2)
    assert site.json("counts")["totals"] == only_flies(6)
    with closing(sqlite3.connect(site.storage / "trapwatch.db")) as database:
        stored = database.execute("SELECT origin, photo, digest FROM captures").fetchall()
    assert [origin for origin, *_ in stored] == ["1.jpg", "4.jpg", "3.jpg"]
    for _, photo, digest in stored:
        assert hashlib.sha256((site.storage / photo).read_bytes()).hexdigest() == digest


def test_commands_go_through_the_running_daemon(site):
    site.configure(SIMULATED, SELDOM)
    site.start()
    site.wait_for_log("photo 1:")
    assert site.json("capture")["seq"] == 2
    site.run("card", "new")
    assert site.json("capture")["card"] == 2
    (site.photos / "2024-06-01.jpg").write_bytes(jpeg(4, seed=3))
    assert site.json("ingest", "photos")["added"] == 1
    assert "photo 3:" in site.log


def test_a_pause_outlasts_a_restart(site):
    site.configure(SIMULATED, EVERY_SECOND)
    site.run("pause", "--for", "2h")
    site.start()
    assert "paused" in site.run("capture", status=1).stderr
    assert (site.status()["captures"], bool(site.status()["paused_until"])) == (0, True)
    site.run("resume")
    site.wait_for_log("photo 1:")


def assert_retries_soon(site, problem):
    status = site.json("status", status=1)
    assert problem in status["problems"][0]
    assert datetime.fromisoformat(status["next_capture"]) < datetime.now(UTC) + timedelta(minutes=1)


def test_an_unusable_photo_is_retried_soon(site):
    (site.photos / "night.jpg").write_bytes(encode(card(flies(3)) // 20))
    site.configure(FOLDER, SELDOM)
    site.start()
    site.wait_for_log("unusable (dark)")
    assert_retries_soon(site, "unusable (dark)")
    assert site.status()["today"] is None


def test_a_missing_camera_is_reported_and_retried_soon(site):
    site.configure(f'[camera]\nsource = "usb"\ndevice = "{site.folder}/no-camera"', SELDOM)
    site.start()
    site.wait_for_log("capture failed")
    assert_retries_soon(site, "cannot open USB camera")


def test_a_storage_path_too_long_for_a_socket_still_works(site):
    config = site.folder / "trapwatch.toml"
    config.write_text(config.read_text().replace('"data"', f'"{"deep ?#%/" * 30}"'))
    site.start()
    assert site.status()["running"]


def test_a_photo_too_small_to_count_on_does_not_block_the_folder(site):
    (site.photos / "1.jpg").write_bytes(encode(card([])[:32, :32]))
    (site.photos / "2.jpg").write_bytes(jpeg(3))
    site.configure(FOLDER + "region = [0, 0, 0.9, 0.9]", EVERY_SECOND)
    site.start()
    site.wait_for_log("photo 1:")
    assert "skipped 1.jpg: too small" in site.log


def test_it_takes_no_first_photo_outside_its_window(site):
    opens = datetime.now(ZoneInfo("Europe/Amsterdam")) + timedelta(hours=3)
    window = f'[schedule]\nfrom = "{opens:%H:%M}"\nuntil = "{opens + timedelta(hours=1):%H:%M}"'
    site.configure(SIMULATED, window)
    site.start()
    status = site.json("status")
    assert status["captures"] == 0
    assert datetime.fromisoformat(status["next_capture"]) > opens - timedelta(hours=2)
