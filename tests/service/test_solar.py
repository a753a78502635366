"""The real daemon, with plain files for the RTC and a script for systemctl."""

import json
import os
import time
from datetime import datetime

import pytest

from scripts.loopback import wait_for
from tests.support.site import SIMULATED, mqtt

RTC = "sys/class/rtc/rtc0"
AT_ONCE = '[solar]\nservice_window = "0s"\n'


@pytest.fixture
def powered_off(site, world):
    world.write(f"{RTC}/name", "rpi-rtc soc:rpi_rtc")
    world.write(f"{RTC}/since_epoch", 1000)
    world.write(f"{RTC}/wakealarm", "")
    world.write("bin/systemctl", '#!/bin/sh\necho "$@" > "$WORLD/off"').chmod(0o755)
    site.env["PATH"] = f"{world.folder}/bin:{os.environ['PATH']}"
    return (world.folder / "off").exists


def test_it_wakes_captures_publishes_sets_the_alarm_and_powers_off(
    site, world, broker, farm, powered_off
):
    site.configure(SIMULATED, AT_ONCE, mqtt(broker.url))
    site.start()
    wait_for(powered_off, "the power to go")
    assert len(farm.summaries) == 1
    seconds = int((world.folder / RTC / "wakealarm").read_text()) - 1000
    assert 38 * 60 < seconds <= 40 * 60 - 45
    until = wait_for(lambda: json.loads(farm.latest["status"])["asleep_until"], "the status")
    assert datetime.fromisoformat(until).strftime("%H:%M") == "09:59"

    # Woken by its alarm, it does not wait for a visitor.
    site.kill()
    (world.folder / "off").unlink()
    world.pass_time(minutes=41)
    world.reboot()
    site.configure(SIMULATED, "[solar]", mqtt(broker.url))
    site.start()
    wait_for(powered_off, "the power to go again")
    assert len(farm.summaries) == 2


def test_it_gives_up_on_a_broker_that_is_away(site, broker, powered_off):
    site.configure(SIMULATED, AT_ONCE + 'wait_for_broker = "2s"', mqtt(broker.url))
    site.start()
    wait_for(powered_off, "the power to go")
    assert site.status()["outbox"] == 1


@pytest.mark.parametrize("fault", ["only a Pi 5", "reads back as unset"])
def test_it_never_powers_off_without_an_alarm_that_it_has_read_back(
    site, world, powered_off, fault
):
    if fault == "only a Pi 5":
        world.write(f"{RTC}/name", "rtc-ds1307 1-0068")
    else:
        (alarm := world.folder / RTC / "wakealarm").unlink()
        alarm.symlink_to(os.devnull)
    site.configure(SIMULATED, AT_ONCE)
    site.start()
    site.wait_for_log(fault)
    assert (fault in site.status()["problems"][0], powered_off()) == (True, False)


def test_each_way_of_staying_up_for_service(site, world, powered_off):
    def stays_up():
        time.sleep(1.5)
        return not powered_off()

    site.configure(SIMULATED, "[solar]")
    site.start()
    site.wait_for_log("photo 1:")
    assert stays_up()  # it was started by hand
    site.run("stay-up", "--for", "10m")
    site.kill()
    site.configure(SIMULATED, AT_ONCE)
    site.start()
    assert stays_up()
    file = world.write("boot/trapwatch-stay-up", "")
    world.pass_time(minutes=11)
    assert stays_up()
    file.unlink()
    wait_for(powered_off, "the power to go")
