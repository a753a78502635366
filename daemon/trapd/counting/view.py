"""A photo reduced to what comparing it with another needs, whatever the light."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from trapdetect.boxes import Floats
from trapdetect.lighting import Pixels

Mask = NDArray[np.bool_]

INK_STEP = 2  # frame px to one of `ink`
COLOUR_STEP = 16  # frame px to one of `colours`

_LUMA = np.array([[0.2, 0.5, 0.3]])  # more blue than usual: it is where a whitefly shows
_DEEPEST_PIXELS = 25  # about one small insect's worth
_MARK = 0.15  # the depth below which a frame has no edges to judge
_CLIPPED = 251
_SAME_HUE = 0.35


@dataclass(frozen=True, eq=False)
class View:
    ink: Pixels  # how far each spot stands out from the card around it; 255 is black
    colours: Pixels  # the card itself, with the insects filtered away

    @classmethod
    def of(cls, pixels: Pixels) -> Self:
        half = cv2.resize(pixels, None, fx=1 / INK_STEP, fy=1 / INK_STEP)
        step = COLOUR_STEP // INK_STEP
        colours = cv2.medianBlur(half[step // 2 :: step, step // 2 :: step], 13)
        paper = cv2.resize(cv2.transform(colours, _LUMA), half.shape[1::-1])
        # Noise in a black border must not be magnified into marks.
        light = np.maximum(paper, int(paper.max()) // 3 + 1)
        ink = cv2.divide(cv2.absdiff(cv2.transform(half, _LUMA), paper), light, scale=255)
        return cls(np.asarray(ink, np.uint8), np.asarray(colours, np.uint8))

    @property
    def size(self) -> Floats:
        """Width and height in frame pixels."""
        return np.array(self.ink.shape[::-1], np.float32) * INK_STEP

    @cached_property
    def soft_ink(self) -> Pixels:
        """Without the grain, and forgiving of a pixel's misalignment."""
        return np.asarray(cv2.GaussianBlur(self.ink, (5, 5), 1.1), np.uint8)

    @cached_property
    def depth(self) -> float:
        """How dark the darkest marks are, from 0 to 1."""
        return _peak(self.soft_ink)

    @cached_property
    def sharpness(self) -> float:
        """How much of that depth the steepest edges cross in four frame pixels."""
        edges = cv2.morphologyEx(self.soft_ink, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return _peak(edges) / max(self.depth, 1 / 255)

    @property
    def is_blank(self) -> bool:
        return self.depth < _MARK

    @cached_property
    def outline(self) -> float:
        """The steepest steps in the background, such as a card's edge, from 0 to 1."""
        steps = cv2.morphologyEx(self.colours, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        return _peak(steps.max(axis=2))

    @property
    def clipped(self) -> float:
        """The share of the background that is brighter than the sensor can tell."""
        return float((self.colours[..., 1] >= _CLIPPED).mean())

    @property
    def paleness(self) -> float:
        return float(self.colours.min(axis=2).mean())

    @property
    def has_a_cards_colour(self) -> bool:
        """Yellow, white or blue in the middle, and not a leaf's green or brown."""
        blue, green, red = self.card_hue(np.empty((0, 2)))
        return bool(min(green, red) > 0.72 or blue > 0.95)

    def contains(self, points: Floats) -> Mask:
        return np.asarray(((points >= 0) & (points < self.size)).all(axis=-1))

    def cells(self, points: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where frame points fall in `colours`, as an index."""
        last = np.array(self.colours.shape[1::-1]) - 1
        x, y = (points // COLOUR_STEP).astype(np.intp).clip(0, last).T
        return y, x

    def card_hue(self, on_card: Floats) -> Floats:
        """The card's colour under these points, or in the middle if there are none."""
        points = on_card if len(on_card) else self.size[None] / 2
        return np.asarray(np.median(self._hues[self.cells(points)], axis=0), np.float32)

    def card_area(self, hue: Floats) -> Mask:
        """The cells that have this hue and are not in deep shadow."""
        brightness = self.colours.max(axis=2)
        lit = brightness >= 0.3 * np.percentile(brightness, 95)
        return np.asarray(lit & (np.abs(self._hues - hue).max(axis=2) <= _SAME_HUE))

    @cached_property
    def _hues(self) -> Floats:
        colours = self.colours.astype(np.float32) + 1
        return np.asarray(colours / colours.max(axis=2, keepdims=True), np.float32)


def _peak(image: cv2.typing.MatLike) -> float:
    from_top = cv2.calcHist([image], [0], None, [256], [0, 256]).ravel()[::-1].cumsum()
    return 1 - min(int(np.searchsorted(from_top, _DEEPEST_PIXELS)), 255) / 255
