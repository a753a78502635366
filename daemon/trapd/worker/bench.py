"""The work itself. Arguments and results cross between processes, so they are plain data."""

from datetime import datetime
from functools import cached_property

import numpy as np

import trapdetect
from trapd.counting import verdict
from trapd.counting.card import Sighting
from trapd.counting.exchange import Memories, Remembered, Verdict
from trapd.counting.observe import MAX_DETECTIONS, WEAKEST_SCORE
from trapd.counting.quality import judge_alone
from trapd.counting.view import View
from trapd.devices import climate, jpeg
from trapd.devices.camera import Held
from trapd.devices.picamera import PiSensor
from trapd.devices.simulated.camera import simulated_frame
from trapd.devices.steady import Sensor, steady_frame
from trapd.devices.usb import UsbSensor
from trapd.markup import Markup
from trapd.tally import Source
from trapd.worker.outfit import Inspection, Outfit
from trapd.worker.preview import draw_preview
from trapdetect import ImageError
from trapdetect.images import Frame
from trapdetect.lighting import Pixels

_MIN_SIDE = 64  # px


class Bench:
    def __init__(self, outfit: Outfit) -> None:
        self._outfit = outfit

    def model(self) -> str:
        return self._detector.identity

    def photograph(self, held: Held, number: int) -> tuple[bytes, Held]:
        if self._outfit.camera.source is Source.SIMULATED:
            frame = simulated_frame(self._outfit.kind, self._outfit.camera, number)
        else:
            frame = steady_frame(self._sensor, held)
        return jpeg.encode(frame), held

    def climate(self) -> climate.Climate:
        return climate.read_climate(self._outfit.sensor)

    def count(self, data: bytes, time: datetime, memories: Memories) -> tuple[Verdict, str]:
        """With the identity of the model that counted."""
        pixels = self._in_region(self._load(data))
        view, even = View.of(pixels), self._detector.prepare(pixels)
        del pixels  # memory peaks while the network runs
        found = self._detector.find(even, WEAKEST_SCORE)[:MAX_DETECTIONS]
        thresholds = np.array(self._detector.description.thresholds, np.float32)
        sighting = Sighting(time, view, found, thresholds)
        kind, zone, region = self._outfit.kind, self._outfit.zone, self._outfit.camera.region
        return verdict.judge(kind, zone, region, memories, sighting), self.model()

    def review(self, cards: list[Remembered], review: Markup, time: datetime) -> list[Verdict]:
        return verdict.reviewed(self._outfit.kind, cards, review, time)

    def preview(self, data: bytes, markup: Markup, caption: str) -> bytes:
        return draw_preview(data, markup, caption)

    def inspect(self, data: bytes) -> Inspection:
        frame = self._load(data)
        view = View.of(self._in_region(frame))
        sharpness = None if view.is_blank else view.sharpness
        return Inspection(frame.width, frame.height, judge_alone(view), sharpness)

    def retime(self, memory: bytes, times: dict[datetime, datetime]) -> bytes:
        return verdict.retimed(memory, times)

    @cached_property
    def _detector(self) -> "trapdetect.Detector":
        """Only now is onnxruntime loaded: a worker that has the camera does without."""
        return trapdetect.Detector(self._outfit.model, threads=self._outfit.threads)

    @cached_property
    def _sensor(self) -> Sensor:
        settings = self._outfit.camera
        return UsbSensor(settings) if settings.source is Source.USB else PiSensor(settings)

    def _load(self, data: bytes) -> Frame:
        return self._detector.load(data, self._outfit.camera.view_mm)

    def _in_region(self, frame: Frame) -> Pixels:
        extent = frame.pixels.shape[1::-1] * 2
        region = np.multiply(self._outfit.camera.region, extent)
        left, top, right, bottom = region.round().astype(int)
        if min(right - left, bottom - top) < _MIN_SIDE:
            raise ImageError(
                f"too small to count on: {right - left} x {bottom - top} px are in use"
            )
        return frame.pixels[top:bottom, left:right]
