"""Fakes stand in for the hardware: no real camera has run these."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace
from typing import ClassVar

import cv2
import numpy as np
import pytest

from trapd.config.sections import CameraSection
from trapd.devices.picamera import PiSensor
from trapd.devices.steady import SteadyCamera
from trapd.devices.usb import UsbSensor
from trapd.errors import DeviceError


def exposed(level):
    return np.full((64, 64, 3), min(255, round(level)), np.uint8)


def brightness(shot):
    return cv2.imdecode(np.frombuffer(shot.data, np.uint8), cv2.IMREAD_COLOR).mean()


class FakePicamera2:
    sensor_resolution = (4608, 2592)
    camera_controls = dict.fromkeys(
        ["ExposureTime", "AnalogueGain", "ColourGains", "AwbEnable", "AfMode", "LensPosition"]
    )

    def __init__(self):
        self.light, self.hangs = 1.0, False
        self.controls, self.calls = {}, []

    def __getattr__(self, name):
        if name not in ("configure", "start", "stop", "close", "cancel_all_and_flush"):
            raise AttributeError(name)
        return lambda *_: self.calls.append(name)

    def create_still_configuration(self, main):
        assert main["format"] == "RGB888"

    def set_controls(self, controls):
        assert controls.keys() <= self.camera_controls.keys()
        self.controls |= controls

    def autofocus_cycle(self, wait):
        self.calls.append("focus")
        return True

    def capture_metadata(self, wait):
        exposure = self.controls["ExposureTime"] or 120 / self.light
        locks = {"AnalogueGain": 1.0, "ColourGains": (2, 1.5), "LensPosition": 5.5}
        return {"ExposureTime": exposure, "AeState": 2, **locks}

    @contextmanager
    def captured_request(self, wait, flush):
        assert flush
        if self.hangs:
            raise TimeoutError
        yield SimpleNamespace(
            make_array=lambda _: exposed(self.controls["ExposureTime"] * self.light)
        )


@pytest.fixture
def pi(monkeypatch):
    fake = FakePicamera2()
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda _: fake))
    return fake


def test_the_pi_camera_holds_its_settings_until_the_light_has_really_changed(pi):
    camera, levels = SteadyCamera(PiSensor(CameraSection())), []
    for pi.light in 1, 1.1, 3:
        levels.append(brightness(camera.capture()))
    assert levels == [120, 132, 120]
    assert (pi.controls["AwbEnable"], pi.controls["LensPosition"]) == (False, 5.5)
    assert (pi.calls.count("configure"), pi.calls.count("focus"), pi.calls[-1]) == (1, 1, "stop")
    camera.reject()
    camera.capture()
    assert pi.calls.count("focus") == 2


def test_a_set_focus_is_kept(pi):
    SteadyCamera(PiSensor(CameraSection(focus_mm=250))).capture()
    assert (pi.controls["LensPosition"], "focus" in pi.calls) == (4, False)


def test_a_pi_capture_that_times_out_is_cancelled(pi):
    pi.hangs = True
    with pytest.raises(DeviceError, match="gave no frame"):
        SteadyCamera(PiSensor(CameraSection())).capture()
    assert pi.calls[-2:] == ["cancel_all_and_flush", "stop"]


def test_without_picamera2_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(DeviceError, match="apt install"):
        PiSensor(CameraSection())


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
    camera = SteadyCamera(UsbSensor(CameraSection(source="usb")))
    assert brightness(camera.capture()) == 120
    FakeCapture.light = 1.1
    assert (brightness(camera.capture()), FakeCapture.open_now) == (after_more_light, 0)
