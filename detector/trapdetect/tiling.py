"""Runs a network over an image of any size, a tile at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from trapdetect.boxes import Floats, centres
from trapdetect.lighting import PAPER, Pixels

Candidates = tuple[Floats, Floats]  # boxes, and a score for each class

LETTERBOX = (PAPER,) * 3

# Neighbours may place one insect's centre either side of a seam. Both keep it, and
# suppression then removes one; otherwise both could drop it.
_SEAM_SLACK = 8  # px


class _Span(NamedTuple):
    start: int
    stop: int
    owns_from: float
    owns_to: float


@dataclass(frozen=True)
class Tiling:
    stride: int  # a tile's sides are multiples of this
    tile: int  # the longest side to run at once
    margin: int  # context that a tile needs around the part that it answers for
    fixed: bool = False  # every tile has the full size, and a smaller image is letterboxed

    @property
    def border(self) -> int:
        """How OpenCV fills in beyond the image, in training and on a trap alike."""
        return cv2.BORDER_CONSTANT if self.fixed else cv2.BORDER_REPLICATE

    def run(self, pixels: Pixels, network: Callable[[Pixels], Candidates]) -> Candidates:
        """Each tile answers only for the boxes centred in its own part, away from its cut edges."""
        all_boxes, all_scores = [], []
        for y, x in product(*(self._spans(side) for side in pixels.shape[:2])):
            boxes, scores = network(self._padded(pixels[y.start : y.stop, x.start : x.stop]))
            boxes = boxes + np.array([x.start, y.start] * 2, np.float32)
            at = centres(boxes)
            own = ((at >= (x.owns_from, y.owns_from)) & (at < (x.owns_to, y.owns_to))).all(axis=1)
            all_boxes.append(boxes[own])
            all_scores.append(scores[own])
        return np.concatenate(all_boxes), np.concatenate(all_scores)

    def _spans(self, length: int) -> Iterator[_Span]:
        inner = length - 2 * self.margin
        tiles = max(1, math.ceil(inner / (self.tile - 2 * self.margin)))
        if self.fixed:
            size, step = self.tile, (length - self.tile) / max(tiles - 1, 1)
        else:
            step = math.ceil(inner / tiles / self.stride) * self.stride
            size = int(step) + 2 * self.margin
        margin = (size - step) / 2
        for index in range(tiles):
            start = index * step
            first, last = index == 0, index == tiles - 1
            yield _Span(
                round(start),
                stop=length if last else round(start) + size,
                owns_from=0 if first else start + margin - _SEAM_SLACK,
                owns_to=length if last else start + step + margin + _SEAM_SLACK,
            )

    def _padded(self, tile: Pixels) -> Pixels:
        below, right = (
            -side % (self.tile if self.fixed else self.stride) for side in tile.shape[:2]
        )
        if below or right:
            padded = cv2.copyMakeBorder(tile, 0, below, 0, right, self.border, value=LETTERBOX)
            return np.asarray(padded, np.uint8)
        return np.ascontiguousarray(tile)
