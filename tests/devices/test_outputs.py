"""The real daemon, on gpiozero's mock pins."""

import signal
from pathlib import Path

import pytest

from scripts.loopback import wait_for
from tests.support.scenes import moths, sheet
from tests.support.site import FOLDER, SELDOM, SIMULATED
from trapd.devices.jpeg import encode

ALWAYS_LIT = '[lamp]\npin = 17\nfrom = "00:00"\nuntil = "00:00"\n'
PHOTO_LIGHT = '[photo_light]\npin = 27\nwarm_up = "0.1s"\n'


@pytest.fixture
def levels(site):
    """Gives the levels that a pin has had, without repeats."""
    log = site.folder / "pins"
    log.touch()
    site.env |= {"PYTHONPATH": str(Path(__file__).parents[1] / "support/gpio"), "PIN_LOG": str(log)}

    def levels(pin):
        seen = [line[-1] for line in log.read_text().splitlines() if line.startswith(f"GPIO{pin} ")]
        return "".join(now for was, now in zip(["", *seen], seen, strict=False) if now != was)

    return levels


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV])
def test_the_lamp_goes_off_however_the_daemon_ends(site, levels, stop):
    site.configure(SIMULATED, SELDOM, ALWAYS_LIT)
    daemon = site.start()
    site.wait_for_log("lamp on")
    assert levels(17) == "01"
    daemon.send_signal(stop)
    wait_for(lambda: levels(17) == "010", "the lamp to go off", 10)


def test_a_relay_that_switches_on_low_rests_during_a_pause(site, levels):
    site.configure(SIMULATED, SELDOM, ALWAYS_LIT + "active_high = false")
    site.start()
    site.wait_for_log("lamp on")
    site.run("pause")
    assert (levels(17), site.status()["lamp_on"]) == ("101", False)


def test_the_lamp_follows_its_cycle(site, levels):
    site.configure(SIMULATED, SELDOM, ALWAYS_LIT + 'on = "1s"\noff = "1s"')
    site.start()
    wait_for(lambda: levels(17).startswith("01010"), "two cycles", 10)


def test_the_photo_light_goes_off_after_a_photo_and_after_a_failure(site, levels):
    site.configure(SIMULATED, PHOTO_LIGHT)
    site.run("capture")
    assert levels(27) == "010"
    site.configure(FOLDER, PHOTO_LIGHT)
    site.run("capture", status=1)
    assert levels(27) == "01010"


def test_the_tray_is_emptied_only_after_a_good_photo_and_a_jam_counts_nothing_twice(site, levels):
    first, second = sheet(moths(6)), sheet(moths(5, seed=1))
    for number, picture in enumerate([first // 20, first, first, second]):
        (site.photos / f"{number}.jpg").write_bytes(encode(picture))
    site.configure(FOLDER, '[tray]\npin = 22\npulse = "0.1s"', kind="light-tray")
    site.run("capture", status=1)
    assert "1" not in levels(22)
    for _ in range(3):
        site.run("capture")
    assert levels(22) == "0101010"
    assert sum(site.json("counts")["totals"].values()) == 11


def test_without_gpio_the_trap_counts_on_and_says_why_the_lamp_is_off(site):
    site.env["GPIOZERO_PIN_FACTORY"] = "none-such"
    site.configure(SIMULATED, SELDOM, ALWAYS_LIT)
    site.start()
    site.wait_for_log("photo 1:")
    assert "cannot drive GPIO 17" in site.json("status", status=1)["problems"][0]
