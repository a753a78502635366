"""Frames each likely insect in a small picture of its own, for a network's second look."""

from dataclasses import dataclass

import cv2
import numpy as np

from trapdetect.boxes import Floats, centres, sides
from trapdetect.lighting import Pixels

_FROM_CLOSE_UP_TO_FRAME = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class CloseUps:
    side: int  # px
    reach: float  # one spans so many times its box's longer side...
    surround: float  # ...and so many px of the frame more
    from_score: float  # a fainter box gets none, and is never counted

    def __post_init__(self) -> None:
        if not (0 < self.side <= 256 and self.reach > 0 and 0 < self.from_score < 1):
            raise ValueError("the close-ups' size or score is out of range")

    def cut(self, pixels: Pixels, boxes: Floats) -> Pixels:
        steps = (sides(boxes).max(axis=1, keepdims=True) * self.reach + self.surround) / self.side
        # OpenCV maps pixels by their centres, which lie half a pixel inside a box's coordinates.
        firsts = centres(boxes) - steps * (self.side - 1) / 2 - 0.5
        views = np.dstack([steps[..., None] * np.eye(2), firsts])
        size = self.side, self.side
        pictures = np.empty((len(boxes), *size, 3), np.uint8)
        for view, picture in zip(views, pictures, strict=True):
            cv2.warpAffine(
                pixels, view, size, picture, _FROM_CLOSE_UP_TO_FRAME, cv2.BORDER_REPLICATE
            )
        return pictures
