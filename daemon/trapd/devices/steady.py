"""Holds a camera's exposure, white balance and focus still, so that its photos compare."""

from typing import Protocol

from trapd.devices.camera import Shot
from trapdetect.lighting import Pixels

_DRIFT = 1.3  # the change in brightness at which the exposure is settled again


class Sensor(Protocol):
    def settle(self, *, refocus: bool) -> None:
        """Let the automatic controls find their values, then lock them."""

    def grab(self) -> Pixels:
        """A BGR frame exposed after this call, so after any light was switched on."""

    def close(self) -> None: ...


class SteadyCamera:
    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor
        self._settled_at: float | None = None

    def capture(self) -> Shot:
        if self._settled_at is not None:
            frame = self._sensor.grab()
            if 1 / _DRIFT < _brightness(frame) / self._settled_at < _DRIFT:
                return Shot.of(frame)
            del frame  # two of them may not fit in memory
        self._sensor.settle(refocus=self._settled_at is None)
        frame = self._sensor.grab()
        self._settled_at = _brightness(frame)
        return Shot.of(frame)

    def reject(self) -> None:
        self._settled_at = None

    def close(self) -> None:
        self._sensor.close()


def _brightness(frame: Pixels) -> float:
    return float(frame[::32, ::32].mean()) + 1
