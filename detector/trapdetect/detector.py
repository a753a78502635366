"""From a photograph to the insects on it."""

import os
from functools import partial

import numpy as np

from trapdetect.boxes import Floats, sides
from trapdetect.close_ups import CloseUps
from trapdetect.detections import Detections
from trapdetect.dyeing import dyed
from trapdetect.images import Frame, ImageSource, load_frame
from trapdetect.lighting import Pixels, even_out
from trapdetect.runtime import Model
from trapdetect.suppression import suppress, survivors
from trapdetect.tiling import Candidates

LOWEST_SCORE = 0.01

_CLOSE_UPS_AT_ONCE = 64  # fewer cost time, and more cost memory


class Detector:
    """Loads a model once, then finds insects in any number of photographs.

    >>> Detector().detect("card.jpg").counts
    {'macrolophus': 2, 'nesidiocoris': 0, 'other_insect': 9, 'whitefly': 84}
    """

    def __init__(
        self, model: str | os.PathLike[str] = "sticky-card", *, threads: int | None = None
    ) -> None:
        self._model = Model(model, threads)
        self.description = self._model.description
        self.identity = self._model.identity

    def detect(
        self,
        image: ImageSource | Frame,
        *,
        min_score: float | None = None,
        view_mm: float | None = None,
    ) -> Detections:
        """Find the insects in a file, a file's bytes or a BGR array, in the upright image's pixels.

        `min_score` also lists weaker detections, and never changes what is counted.
        `view_mm` is the length that the photo's longer side spans, where it is not a whole trap.
        """
        frame = image if isinstance(image, Frame) else self.load(image, view_mm)
        x, y = frame.zoom
        return self.find(self.prepare(frame.pixels), min_score).scaled(1 / x, 1 / y)

    def load(self, image: ImageSource, view_mm: float | None = None) -> Frame:
        """The first step of `detect`, which also takes its result: for drawing on, say."""
        return load_frame(image, self.description.scale, view_mm)

    def prepare(self, pixels: Pixels) -> Pixels:
        """The second step: a frame's pixels as the network must see them."""
        background = self.description.background
        return even_out(dyed(pixels, background) if background else pixels)

    def find(self, even: Pixels, min_score: float | None = None) -> Detections:
        """The last step, apart so that a caller can let go of the frame before it."""
        listed_from = 1.0 if min_score is None else max(min_score, LOWEST_SCORE)
        close_ups = self.description.close_ups
        needed_from = close_ups.from_score if close_ups else min(self.description.thresholds)
        network = partial(self._model.candidates, min_score=min(listed_from, needed_from))
        boxes, scores = self.description.tiling.run(even, network)
        if close_ups:
            boxes, scores = self._look_again(even, boxes, scores, close_ups)
        found = self._judged(even, boxes, scores)
        listed = found.counted | (found.scores >= listed_from)
        return suppress(found[listed & (sides(found.boxes) > 0).all(axis=1)])

    def _look_again(
        self, even: Pixels, boxes: Floats, scores: Floats, close_ups: CloseUps
    ) -> Candidates:
        first = self._judged(even, boxes, scores)
        rows = survivors(first)
        boxes, scores = first.boxes[rows], scores[rows]
        likely = np.flatnonzero(first.scores[rows] >= close_ups.from_score)
        for start in range(0, len(likely), _CLOSE_UPS_AT_ONCE):
            some = likely[start : start + _CLOSE_UPS_AT_ONCE]
            pictures = close_ups.cut(even, boxes[some])
            boxes[some], scores[some] = self._model.reconsider(pictures, boxes[some], scores[some])
        return boxes, scores

    def _judged(self, even: Pixels, boxes: Floats, class_scores: Floats) -> Detections:
        boxes = boxes.clip(0, np.array(even.shape[1::-1] * 2, np.float32))
        scores, class_ids = class_scores.max(axis=1), class_scores.argmax(axis=1)
        counted = scores >= np.array(self.description.thresholds, np.float32)[class_ids]
        return Detections(self.description.classes, boxes, scores, class_ids, counted)
