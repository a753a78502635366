"""Frames each likely insect in a small picture of its own, for a network's second look."""

from dataclasses import dataclass

import cv2
import numpy as np

from trapdetect.boxes import Floats, centres, sides
from trapdetect.lighting import Pixels


@dataclass(frozen=True)
class CloseUps:
    side: int  # px
    reach: float  # one spans so many times its box's longer side...
    surround: float  # ...and so many px of the frame more
    from_score: float  # a fainter box gets none, and is never counted

    def __post_init__(self) -> None:
        if not (0 < self.side <= 128 and self.reach > 0 and 0 < self.from_score < 1):
            raise ValueError("the close-ups' size or score is out of range")

    def cut(self, pixels: Pixels, boxes: Floats) -> Pixels:
        spans = sides(boxes).max(axis=1) * self.reach + self.surround
        across = (np.arange(self.side, dtype=np.float32) + 0.5) / self.side - 0.5
        # OpenCV maps pixels by their centres, which lie half a pixel inside a box's coordinates.
        x, y = (centres(boxes).T[..., None] - 0.5 + spans[:, None] * across).astype(np.float32)
        # With each close-up as one row, a single call cuts them all, on every core.
        x, y = np.tile(x, self.side), np.repeat(y, self.side, axis=1)
        rows = cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(rows, np.uint8).reshape(-1, self.side, self.side, 3)
