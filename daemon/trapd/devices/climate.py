"""The air's temperature and humidity, from whichever sensor the kernel has a driver for."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from trapd.devices import board

_TRIES = 3  # a DHT22 often fails a reading
PLAUSIBLE_AIR = -40, 80  # °C; a DS18B20 that is short of power says 85 or 127.94


class Climate(NamedTuple):
    celsius: float | None = None
    humidity: float | None = None  # relative, in per cent


class Sensor(NamedTuple):
    name: str
    temperature: Path
    humidity: Path | None = None


def sensors() -> Iterator[Sensor]:
    """A hardware monitor without humidity is passed over, since it measures a chip."""
    for monitor in sorted(board.SYS.glob("class/hwmon/*/humidity1_input")):
        yield Sensor(_name(monitor), monitor.with_name("temp1_input"), monitor)
    for device in sorted(board.SYS.glob("bus/iio/devices/*/in_temp_input")):
        yield Sensor(_name(device), device, device.with_name("in_humidityrelative_input"))
    for probe in sorted(board.SYS.glob("bus/w1/devices/*/temperature")):
        yield Sensor(probe.parent.name, probe)


def read_climate(name: str | None) -> Climate:
    """From the sensor of this name, or else the first."""
    for sensor in sensors():
        if name is None or sensor.name.casefold() == name.casefold():
            humidity = _reading(sensor.humidity, 0, 100) if sensor.humidity else None
            return Climate(_reading(sensor.temperature, *PLAUSIBLE_AIR), humidity)
    return Climate()


def _name(reading: Path) -> str:
    return board.read(reading.with_name("name")) or reading.parent.name


def _reading(path: Path, least: float, most: float) -> float | None:
    values = (board.thousandths(path) for _ in range(_TRIES))
    return next((value for value in values if value is not None and least <= value <= most), None)
