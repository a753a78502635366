"""Holds a camera's exposure, white balance and focus still, so that its photos compare."""

from typing import Protocol

from trapd.devices.camera import Held
from trapdetect.lighting import Pixels

_DRIFT = 1.3  # the change in brightness at which the exposure is settled again


class Sensor(Protocol):
    def settle(self, held: Held, *, refocus: bool) -> None:
        """Let the automatic controls find their values, then lock them in `held`."""

    def grab(self, held: Held) -> Pixels:
        """A BGR frame exposed after this call, so after any light was switched on."""


def steady_frame(sensor: Sensor, held: Held) -> Pixels:
    if held.brightness is not None:
        frame = sensor.grab(held)
        if 1 / _DRIFT < _brightness(frame) / held.brightness < _DRIFT:
            return frame
        del frame  # two of them may not fit in memory
    sensor.settle(held, refocus=held.brightness is None)
    frame = sensor.grab(held)
    held.brightness = _brightness(frame)
    return frame


def _brightness(frame: Pixels) -> float:
    return float(frame[::32, ::32].mean()) + 1
