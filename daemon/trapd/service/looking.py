"""From a photo's bytes to what counting needs."""

from datetime import datetime

import numpy as np

from trapd.config import Config
from trapd.counting.card import Sighting
from trapd.counting.observe import MAX_DETECTIONS, WEAKEST_SCORE
from trapd.counting.view import View
from trapdetect import Detector, ImageError
from trapdetect.lighting import even_out

_MIN_SIDE = 64  # px


class Eye:
    def __init__(self, config: Config) -> None:
        self._camera = config.camera
        self._detector = Detector(config.model, threads=config.detector.threads)
        self.model = self._detector.identity

    def look(self, data: bytes, time: datetime) -> Sighting:
        pixels = self._detector.load(data, self._camera.view_mm).pixels
        extent = pixels.shape[1::-1] * 2
        left, top, right, bottom = np.multiply(self._camera.region, extent).round().astype(int)
        if min(right - left, bottom - top) < _MIN_SIDE:
            raise ImageError(
                f"too small to count on: {right - left} x {bottom - top} px are in use"
            )
        pixels = pixels[top:bottom, left:right]
        found = self._detector.find(even_out(pixels), WEAKEST_SCORE)[:MAX_DETECTIONS]
        thresholds = np.array(self._detector.description.thresholds, np.float32)
        return Sighting(time, View.of(pixels), found, thresholds)
