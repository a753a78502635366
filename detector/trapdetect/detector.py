"""From a photograph to the insects on it."""

import os
from functools import partial

import numpy as np

from trapdetect.boxes import sides
from trapdetect.detections import Detections
from trapdetect.images import Frame, ImageSource, load_frame
from trapdetect.lighting import Pixels, even_out
from trapdetect.runtime import Model
from trapdetect.suppression import suppress

LOWEST_SCORE = 0.01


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
        return self.find(even_out(frame.pixels), min_score).scaled(1 / x, 1 / y)

    def load(self, image: ImageSource, view_mm: float | None = None) -> Frame:
        """The first step of `detect`, which also takes its result: for drawing on, say."""
        return load_frame(image, self.description.scale, view_mm)

    def find(self, even: Pixels, min_score: float | None = None) -> Detections:
        """The last step of `detect`, for callers who need the evenly lit frame too."""
        thresholds = np.array(self.description.thresholds, np.float32)
        listed_from = 1.0 if min_score is None else max(min_score, LOWEST_SCORE)
        network = partial(self._model.candidates, min_score=min(listed_from, thresholds.min()))
        boxes, class_scores = self.description.tiling.run(even, network)
        boxes = boxes.clip(0, np.array(even.shape[1::-1] * 2, np.float32))

        scores, class_ids = class_scores.max(axis=1), class_scores.argmax(axis=1)
        counted = scores >= thresholds[class_ids]
        found = Detections(self.description.classes, boxes, scores, class_ids, counted)
        return suppress(found[(counted | (scores >= listed_from)) & (sides(boxes) > 0).all(axis=1)])
