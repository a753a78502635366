"""Stands in for picamera2. A test holds each signature here to that of the real class."""

import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np


class Picamera2:
    """A grey card under `light`. With a file `hang` beside this one, it never returns a frame."""

    light = 1.0
    times_out = False

    def __init__(self, camera_num=0, verbose_console=None, tuning=None, allocator=None):
        self.controls, self.calls = {}, []
        self._leak = np.ones(50_000_000, np.uint8) if _hangs() else None

    @property
    def sensor_resolution(self):
        return 4608, 2592

    @property
    def camera_controls(self):
        names = "ExposureTime", "AnalogueGain", "ColourGains", "AwbEnable", "AfMode", "LensPosition"
        return dict.fromkeys(names)

    def create_still_configuration(self, main={}):  # noqa: B006
        assert main["format"] == "RGB888"
        return main

    def configure(self, camera_config=None):
        self.calls.append("configure")
        self._shape = *camera_config["size"][::-1], 3

    def start(self, config=None, show_preview=False):
        self.calls.append("start")

    def stop(self):
        self.calls.append("stop")

    def cancel_all_and_flush(self):
        self.calls.append("cancel_all_and_flush")

    def set_controls(self, controls):
        assert controls.keys() <= self.camera_controls.keys()
        self.controls |= controls

    def autofocus_cycle(self, wait=None, signal_function=None):
        self.calls.append("focus")
        return True

    def capture_metadata(self, wait=None, signal_function=None):
        exposure = self.controls["ExposureTime"] or 120 / self.light
        locks = {"AnalogueGain": 1.0, "ColourGains": (2, 1.5), "LensPosition": 5.5}
        return {"ExposureTime": exposure, "AeState": 2, **locks}

    @contextmanager
    def captured_request(self, wait=None, flush=None):
        assert flush
        if self.times_out:
            raise TimeoutError
        if _hangs():
            Path(__file__).with_name("hanging").touch()
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            time.sleep(3600)
        level = min(255, round(self.controls["ExposureTime"] * self.light))
        yield SimpleNamespace(make_array=lambda name: np.full(self._shape, level, np.uint8))


def _hangs():
    return os.path.exists(Path(__file__).with_name("hang"))
