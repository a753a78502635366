"""Plain files stand in for the kernel's."""

import json

import pytest

from scripts.loopback import wait_for
from trapd.devices import board
from trapd.devices.climate import read_climate

SHT = "class/hwmon/hwmon2"
BME = "bus/iio/devices/iio:device0"
PROBE = "bus/w1/devices/28-01/temperature"
CPU = {"class/hwmon/hwmon0/name": "cpu_thermal", "class/hwmon/hwmon0/temp1_input": 61000}


@pytest.mark.parametrize(
    ("files", "name", "expected"),
    [
        ({}, None, (None, None)),
        ({f"{SHT}/temp1_input": -2500, f"{SHT}/humidity1_input": 81250}, None, (-2.5, 81.25)),
        ({f"{BME}/in_temp_input": 21340, f"{BME}/in_humidityrelative_input": 0}, None, (21.34, 0)),
        ({f"{BME}/in_temp_input": 1, f"{BME}/name": "bmp280", PROBE: 9000}, "28-01", (9, None)),
        ({PROBE: 85000}, None, (None, None)),
        ({PROBE: ""}, None, (None, None)),
    ],
)
def test_the_air_is_read_from_each_kind_of_sensor(world, monkeypatch, files, name, expected):
    monkeypatch.setattr(board, "SYS", world.folder / "sys")
    for file, text in (CPU | files).items():
        world.write(f"sys/{file}", text)
    assert read_climate(name) == expected


def test_readings_reach_the_subscriber_and_a_brief_sag_is_remembered(site, world, farm):
    world.write(f"sys/{PROBE}", 17500)
    world.write("sys/class/thermal/thermal_zone0/temp", 48300)
    world.write("sys/class/hwmon/hwmon1/name", "rpi_volt")
    world.write("sys/class/hwmon/hwmon1/in0_lcrit_alarm", 1)
    site.start()
    wait_for(lambda: farm.summaries, "the summary")
    world.write("sys/class/hwmon/hwmon1/in0_lcrit_alarm", 0)
    assert (farm.summaries[0]["celsius"], farm.summaries[0]["humidity"]) == (17.5, None)
    published = json.loads(wait_for(lambda: farm.latest.get("status"), "the status"))
    for status in site.status(), published:
        assert (status["cpu_celsius"], status["under_voltage"]) == (48.3, True)
        assert "voltage has sagged" in status["problems"][0]
