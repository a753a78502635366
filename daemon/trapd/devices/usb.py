"""A USB camera, through OpenCV's Video4Linux backend."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from trapd.devices.camera import CameraSettings, Held
from trapd.errors import DeviceError
from trapdetect.lighting import Pixels

_LARGEST = 10_000, 10_000  # the driver picks the nearest size that it has
_WARM_UP_FRAMES, _SETTLE_FRAMES = 8, 30
_MANUAL, _APERTURE_PRIORITY = 1, 3  # V4L2's exposure modes


class UsbSensor:
    """Opened for each photo, so that it rests between them and may be plugged in again."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings

    def settle(self, held: Held, *, refocus: bool) -> None:
        automatic: dict[int, float] = {
            cv2.CAP_PROP_AUTO_EXPOSURE: _APERTURE_PRIORITY,
            cv2.CAP_PROP_AUTO_WB: 1,
            cv2.CAP_PROP_AUTOFOCUS: refocus,
        }
        with self._opened(automatic) as camera:
            settled = self._read(camera, _SETTLE_FRAMES).mean()
            held.controls = {
                cv2.CAP_PROP_AUTO_EXPOSURE: _MANUAL,
                cv2.CAP_PROP_AUTO_WB: 0,
                cv2.CAP_PROP_AUTOFOCUS: 0,
            }
            for control in cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_WB_TEMPERATURE, cv2.CAP_PROP_FOCUS:
                held.controls[control] = camera.get(control)
        # Many cameras report a stale exposure, not the one they chose. Those stay automatic.
        if abs(self.grab(held).mean() - settled) > 0.15 * settled:
            held.controls = automatic | {cv2.CAP_PROP_AUTOFOCUS: 0}

    def grab(self, held: Held) -> Pixels:
        is_locked = held.controls.get(cv2.CAP_PROP_AUTO_EXPOSURE) == _MANUAL
        with self._opened(held.controls) as camera:
            return self._read(camera, _WARM_UP_FRAMES if is_locked else _SETTLE_FRAMES)

    @contextmanager
    def _opened(self, controls: dict[int, float]) -> Iterator[cv2.VideoCapture]:
        camera = cv2.VideoCapture(self._settings.device, cv2.CAP_V4L2)
        try:
            if not camera.isOpened():
                raise DeviceError(
                    f"cannot open USB camera {self._settings.device}; check its plug, "
                    "camera.device, and that this user is in the group video"
                )
            width, height = self._settings.resolution or _LARGEST
            camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            camera.set(cv2.CAP_PROP_FRAME_WIDTH, width)
            camera.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
            for control, value in controls.items():
                if value >= 0:  # OpenCV reads a control that the camera lacks as -1
                    camera.set(control, value)
            yield camera
        finally:
            camera.release()

    def _read(self, camera: cv2.VideoCapture, frames: int) -> Pixels:
        streaming = all(camera.grab() for _ in range(frames))
        decoded, frame = camera.retrieve() if streaming else (False, None)
        if not decoded:
            raise DeviceError(f"USB camera {self._settings.device} gave no frame; check its power")
        return np.asarray(frame, np.uint8)
