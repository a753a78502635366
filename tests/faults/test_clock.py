"""The real daemon, with a fake clock."""

from datetime import UTC, datetime, timedelta

import pytest

from scripts.loopback import wait_for
from tests.support.site import SIMULATED, mqtt


def times(site):
    rows = (row for row in site.json("export") if row["class"] == "other_insect")
    return [datetime.fromisoformat(row["utc"]) for row in rows]


@pytest.mark.parametrize("year", [1970, 2031])
def test_times_are_repaired_on_the_trap_and_at_the_subscriber(site, broker, farm, world, year):
    site.configure(SIMULATED, mqtt(broker.url))
    world.misset_clock(datetime(year, 1, 1, 0, 20, tzinfo=UTC))
    first = world.now
    site.start()
    site.wait_for_log("photo 1:")
    world.pass_time(hours=1)
    site.wait_for_log("photo 2:")
    assert not site.status()["clock_trusted"]

    world.synchronise()
    site.wait_for_log("captures given their true times: 2")
    steps = 1 if year == 1970 else 0  # a leap forwards makes the photo that was due, once
    wait_for(lambda: len(farm.summaries) == 3 + steps, "the correction")
    world.pass_time(hours=1)
    wait_for(lambda: len(farm.summaries) == 4 + steps, "the next photo")

    hours = [(time - first) / timedelta(hours=1) for time in times(site)]
    assert hours == pytest.approx([0, 1, *[1] * steps, 2], abs=0.02)
    (row,) = site.json("counts")["rows"]
    assert farm.by_day(site.zone) == {"2027-06-01": row["catch"]["other_insect"]}
    assert row["watched_days"] == pytest.approx(2 / 24, abs=0.002)


def test_a_power_cut_that_an_old_clock_hid_becomes_a_gap(site, world):
    site.run("capture")
    stopped = world.now
    world.pass_time(days=3)
    world.reboot()
    world.misset_clock(stopped + timedelta(minutes=10))
    assert site.json("capture")["watched_from"]
    world.synchronise()
    site.run("capture")
    rows = site.json("counts")["rows"]
    assert [row["photos"] for row in rows] == [1, 0, 0, 2]
    assert rows[-1]["watched_days"] < 0.01


def test_a_trusted_time_is_never_moved_and_an_old_pause_never_revived(site, world):
    site.run("capture")
    before = times(site)
    site.run("pause")
    world.pass_time(hours=2)
    world.misset_clock(datetime(1970, 1, 1, tzinfo=UTC))
    site.run("capture")
    assert "the clock is wrong" in site.run("status", status=1).stdout
    world.reboot()
    world.synchronise()
    site.run("capture")
    assert [time.year for time in times(site)] == [1970, 2027, 2027]
    assert times(site)[1] == before[0]
    assert "not set: 1" in site.status()["notes"][0]


def test_the_repeated_hour_of_autumn_has_one_photo(site, world):
    site.configure(SIMULATED, '[schedule]\nat = "02:30"')
    world.pass_time(
        seconds=(datetime(2027, 10, 30, 23, 45, tzinfo=UTC) - world.now).total_seconds()
    )
    site.start()
    site.wait_for_log("photo 1:")
    world.pass_time(hours=1)
    site.wait_for_log("photo 2:")
    world.pass_time(hours=1)
    site.wait_for_log("clock stepped", times=2)
    status = site.status()
    assert (status["captures"], status["next_capture"]) == (2, "2027-11-01T01:30:00Z")


def test_in_the_midnight_sun_photos_go_on_and_status_says_why_the_lamp_is_off(site, world):
    site.env["GPIOZERO_PIN_FACTORY"] = "mock"
    night = '[schedule]\nfrom = "dusk"\nuntil = "dawn"\n[lamp]\npin = 17'
    site.configure(SIMULATED, night, trap="latitude = 69.65\nlongitude = 18.96")
    site.start()
    assert "the sun does not get low enough" in site.status()["notes"][0]
    world.pass_time(days=1)
    site.wait_for_log("photo 1:")
