"""A Raspberry Pi camera, through picamera2."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from trapd.devices.camera import CameraSettings, Held
from trapd.errors import DeviceError
from trapdetect.lighting import Pixels

_TIMEOUT = 20  # s; picamera2 would wait for ever
_SETTLE_FRAMES = range(6, 40)
_MANUAL_FOCUS = 0  # libcamera's AfModeEnum.Manual
# Zero hands a control back to the automatic algorithm.
_AUTOMATIC = {"ExposureTime": 0, "AnalogueGain": 0, "AwbEnable": True}
_LOCKED = ("ExposureTime", "AnalogueGain", "ColourGains")


class PiSensor:
    """Opened once in a process, since reopening leaks buffers, and stopped between photos."""

    def __init__(self, settings: CameraSettings) -> None:
        try:
            from picamera2 import Picamera2
        except ImportError:
            raise DeviceError(
                "picamera2 is not installed: run `sudo apt install --no-install-recommends "
                "python3-picamera2` and make the venv with --system-site-packages, "
                "or choose another camera.source"
            ) from None
        try:
            self._camera = Picamera2(settings.device)
        except (IndexError, RuntimeError, OSError) as error:
            raise DeviceError(
                f"cannot open Pi camera {settings.device} ({error}); check its cable, "
                "and that `rpicam-hello --list-cameras` shows it"
            ) from None
        self._set_lens = 1000 / settings.focus_mm if settings.focus_mm else None
        self._may_focus = settings.focus_mm is None and "AfMode" in self._camera.camera_controls
        # picamera2's RGB888 is BGR in memory, as OpenCV wants it.
        stream = {"format": "RGB888", "size": settings.resolution or self._camera.sensor_resolution}
        try:
            self._camera.configure(self._camera.create_still_configuration(main=stream))
        except (RuntimeError, OSError) as error:
            raise DeviceError(
                f"cannot set up the Pi camera ({error}); try a smaller camera.resolution"
            ) from None

    def settle(self, held: Held, *, refocus: bool) -> None:
        with self._running(_AUTOMATIC, held):
            focused = refocus and self._may_focus and self._camera.autofocus_cycle(wait=_TIMEOUT)
            for frame in range(_SETTLE_FRAMES.stop):
                metadata = self._camera.capture_metadata(wait=_TIMEOUT)
                converged = metadata.get("AeLocked") or metadata.get("AeState") == 2
                if converged and frame in _SETTLE_FRAMES:
                    break
        if focused:  # a clean card gives it nothing to focus on; the last position then stands
            held.lens = metadata["LensPosition"]
        held.controls = {name: metadata[name] for name in _LOCKED if name in metadata}
        held.controls["AwbEnable"] = False

    def grab(self, held: Held) -> Pixels:
        with (
            self._running(held.controls, held),
            self._camera.captured_request(wait=_TIMEOUT, flush=True) as request,
        ):
            return np.asarray(request.make_array("main"), np.uint8)

    @contextmanager
    def _running(self, controls: dict[str, Any], held: Held) -> Iterator[None]:
        if (lens := self._set_lens or held.lens) is not None:
            controls = controls | {"AfMode": _MANUAL_FOCUS, "LensPosition": lens}
        supported = self._camera.camera_controls
        try:
            self._camera.set_controls({k: v for k, v in controls.items() if k in supported})
            self._camera.start()
            yield
        except TimeoutError:
            self._camera.cancel_all_and_flush()
            raise DeviceError(
                f"the Pi camera gave no frame in {_TIMEOUT}s; check its cable"
            ) from None
        except (RuntimeError, OSError) as error:
            raise DeviceError(f"the Pi camera failed: {error}") from None
        finally:
            self._camera.stop()
