"""Runs a network over an image of any size, a tile at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from trapdetect.boxes import Floats, centres
from trapdetect.lighting import Pixels

Candidates = tuple[Floats, Floats]  # boxes, and a score for each class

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
    stride: int
    tile: int
    margin: int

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
        step = math.ceil(inner / tiles / self.stride) * self.stride
        for index in range(tiles):
            start = index * step
            first, last = index == 0, index == tiles - 1
            yield _Span(
                start,
                stop=length if last else start + step + 2 * self.margin,
                owns_from=0 if first else start + self.margin - _SEAM_SLACK,
                owns_to=length if last else start + step + self.margin + _SEAM_SLACK,
            )

    def _padded(self, tile: Pixels) -> Pixels:
        below, right = (-side % self.stride for side in tile.shape[:2])
        if below or right:
            padded = cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REPLICATE)
            return np.asarray(padded, np.uint8)
        return np.ascontiguousarray(tile)
