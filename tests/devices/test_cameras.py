"""Fakes stand in for the hardware: no real camera has run these."""

import ast
import inspect
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import ClassVar

import cv2
import numpy as np
import pytest

from tests.support.fake_picamera2 import Picamera2
from trapd.devices.camera import CameraSettings, Held
from trapd.devices.picamera import PiSensor
from trapd.devices.steady import steady_frame
from trapd.devices.usb import UsbSensor
from trapd.errors import DeviceError

SMALL = CameraSettings(resolution=(64, 64))


def exposed(level):
    return np.full((64, 64, 3), min(255, round(level)), np.uint8)


@pytest.fixture
def pi(monkeypatch):
    fake = Picamera2()
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda _: fake))
    return fake


def test_the_fake_has_the_signatures_of_the_real_class():
    """From its source, since it cannot be imported without libcamera."""
    file = Path(sys.prefix, "picamera2-source/picamera2/picamera2.py")
    if not file.exists():
        pytest.skip("needs picamera2's source, which `make test` fetches")
    source = file.read_text()

    def parameters(code):
        (found,) = (n for n in ast.parse(code).body if getattr(n, "name", "") == "Picamera2")
        methods = (node for node in found.body if isinstance(node, ast.FunctionDef))
        return {method.name: [arg.arg for arg in method.args.args] for method in methods}

    real = parameters(source)
    for name, names in parameters(inspect.getsource(Picamera2)).items():
        if name in real:
            assert names == real[name][: len(names)]
        else:
            assert f"self.{name} = " in source


def test_the_pi_camera_holds_its_settings_until_the_light_has_really_changed(pi):
    held, levels = Held(), []
    for pi.light in 1, 1.1, 3:
        pi.controls = {}  # as in a new process
        levels.append(steady_frame(PiSensor(SMALL), held).mean())
    assert levels == [120, 132, 120]
    assert (pi.controls["AwbEnable"], pi.controls["LensPosition"]) == (False, 5.5)
    assert (pi.calls.count("focus"), pi.calls[-1]) == (1, "stop")
    held.brightness = None
    steady_frame(PiSensor(SMALL), held)
    assert pi.calls.count("focus") == 2


def test_a_set_focus_is_kept(pi):
    steady_frame(PiSensor(replace(SMALL, focus_mm=250)), Held())
    assert (pi.controls["LensPosition"], "focus" in pi.calls) == (4, False)


def test_a_pi_capture_that_times_out_is_cancelled(pi):
    pi.times_out = True
    with pytest.raises(DeviceError, match="gave no frame"):
        steady_frame(PiSensor(SMALL), Held())
    assert pi.calls[-2:] == ["cancel_all_and_flush", "stop"]


def test_without_picamera2_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(DeviceError, match="apt install"):
        PiSensor(SMALL)


@pytest.mark.parametrize(("reported", "after_more_light"), [(120, 132), (20, 120)])
def test_a_usb_camera_is_locked_only_if_it_reports_its_true_exposure(
    monkeypatch, reported, after_more_light
):
    class FakeCapture:
        light, open_now = 1.0, 0
        controls: ClassVar = {}
        isOpened = grab = staticmethod(lambda: True)  # noqa: N815

        def __init__(self, *_):
            FakeCapture.open_now += 1

        def release(self):
            FakeCapture.open_now -= 1

        def set(self, control, value):
            self.controls[control] = value

        def get(self, control):
            return reported if control == cv2.CAP_PROP_EXPOSURE else -1

        def retrieve(self):
            manual = self.controls[cv2.CAP_PROP_AUTO_EXPOSURE] == 1
            return True, exposed(
                self.controls[cv2.CAP_PROP_EXPOSURE] * self.light if manual else 120
            )

    monkeypatch.setattr(cv2, "VideoCapture", FakeCapture)
    sensor, held = UsbSensor(SMALL), Held()
    assert steady_frame(sensor, held).mean() == 120
    FakeCapture.light = 1.1
    assert (steady_frame(sensor, held).mean(), FakeCapture.open_now) == (after_more_light, 0)
