"""Lifts labelled insects off their photos, so that they can be pasted elsewhere."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, intersections, lengths
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import Sample, Shelf
from trapdetect.lighting import PAPER, Pixels

_PER_CLASS = 1500
_SMALLEST = 12  # px
_TOLD_BY_DETAIL = 22  # px; a smaller species is known by its size and colour, which outlast blur
_SURROUND = 5  # px of card around the label, from which its colour is taken
_CLEAR = 25  # levels from the card's colour at which a pixel is all insect, beyond the grain


@dataclass(frozen=True)
class Cutout:
    pixels: Pixels  # BGRA
    card: Floats  # the colour that it lay on
    outline: Floats  # points around its body, from the middle of `pixels`
    slack: float  # how far its label reached beyond them, in px
    class_id: int

    def trunk(self) -> Self:
        """With its legs and wings tucked in, as a beetle's or a leafhopper's are."""
        solid = self._solid()
        if solid.sum() < _SMALLEST**2 / 2:
            return self
        return replace(self._within(solid), outline=_outline(solid), slack=_SURROUND / 2)

    def body(self) -> Self | None:
        """Boxed around its trunk alone, as insects on a sheet are. None if it has no clear one."""
        if (trunk := self.trunk()) is self:
            return None
        shown = (self, trunk)[self.pixels.shape[0] % 2]  # half keep their legs and wings
        return replace(shown, outline=trunk.outline, slack=1.5)

    def remains(self) -> Self:
        """Only its legs and wings, which are no catch."""
        return self._within(1 - cv2.dilate(self._solid(), np.ones((5, 5))))

    def as_stranger(self, class_id: int) -> Self:
        """Boxed tightly, and darker, or on a washed-out card it could not be seen at all."""
        pixels = (self.pixels * (0.8, 0.8, 0.8, 1)).astype(np.uint8)
        return replace(self, pixels=pixels, slack=1, class_id=class_id)

    def _solid(self) -> Pixels:
        dark = (self.pixels[..., 1] < self.card[1] / 2).astype(np.uint8)
        width = max(3, min(dark.shape) // 12) | 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        return np.asarray(cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc), np.uint8)

    def _within(self, mask: cv2.typing.MatLike) -> Self:
        pixels = self.pixels.copy()
        pixels[..., 3] = pixels[..., 3] * cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0)
        return replace(self, pixels=pixels)


class Cutouts:
    def __init__(self, own: Shelf, donors: Shelf, other_insect: int | None) -> None:
        # The donors' insects are drawn as a class apart, or they would swamp the set's own few.
        lent = [[body for one in pool if (body := one.body())] for pool in _lift(donors)]
        self._by_class = [pool for pool in _lift(own) + lent if pool]
        self._strangers = [
            cutout.as_stranger(other_insect)
            for lifted in self._by_class
            for cutout in lifted
            if other_insect is not None
            and cutout.class_id != other_insect
            and np.ptp(cutout.outline, axis=0).max() >= _TOLD_BY_DETAIL
        ]

    def strangers(self, rng: Generator, count: int) -> list[Cutout]:
        """Named species as `other_insect`, for pictures too soft to tell them from their like."""
        picks = rng.integers(len(self._strangers), size=count) if self._strangers else ()
        return [self._strangers[index] for index in picks]

    def draw(self, rng: Generator, count: int, balance: float) -> list[Cutout]:
        """At a `balance` of 1 a rare class comes as often as any; under 0, even more seldom."""
        if not self._by_class:
            return []
        weights = np.array([len(lifted) for lifted in self._by_class]) ** (1.0 - balance)
        classes = rng.choice(len(weights), count, p=weights / weights.sum())
        # Large insects are scarce, and the hardest to box: the larger of two is taken.
        pairs = (rng.integers(len(self._by_class[c]), size=2) for c in classes)
        return [
            max((self._by_class[c][index] for index in pair), key=lambda one: one.pixels.size)
            for c, pair in zip(classes, pairs, strict=True)
        ]


def _lift(shelf: Shelf) -> list[list[Cutout]]:
    """For each class, up to a limit."""
    labels, rng, pools = defaultdict(list), np.random.default_rng(0), []
    for index, photo in enumerate(shelf.labels):
        for row in np.flatnonzero(photo.class_ids != IGNORE):
            labels[int(photo.class_ids[row])].append((index, int(row)))
    for _, listed in sorted(labels.items()):
        tried = (cut_out(shelf[index], row) for index, row in rng.permutation(listed))
        pools.append(list(islice(filter(None, tried), _PER_CLASS)))
    return pools


def cut_out(photo: Sample, row: int) -> Cutout | None:
    """None for an insect that is tiny, touches another or lies among dirt."""
    box = photo.boxes[row]
    x1, y1, x2, y2 = box.round().astype(int) + _SURROUND * np.array([-1, -1, 1, 1])
    height, width = photo.pixels.shape[:2]
    whole = min(x1, y1, width - x2, height - y2) >= 0
    if not whole or lengths(box) < _SMALLEST or (intersections(box, photo.boxes) > 0).sum() > 1:
        return None
    patch = np.array(photo.pixels[y1:y2, x1:x2])
    around = np.ones(patch.shape[:2], bool)
    around[_SURROUND - 1 : 1 - _SURROUND, _SURROUND - 1 : 1 - _SURROUND] = False
    card = np.median(patch[around], axis=0).astype(np.float32)
    unlike = np.abs(patch - card).max(axis=2)
    grain = np.percentile(unlike[around], 85)
    body = (unlike > grain + _CLEAR) & ~around
    if grain > PAPER / 5 or body.sum() < 12:
        return None

    matte = np.clip((unlike - grain) / _CLEAR, 0, 1) * ~around
    matte = cv2.morphologyEx(matte.astype(np.float32), cv2.MORPH_CLOSE, np.ones((3, 3)))
    matte = cv2.GaussianBlur(cv2.dilate(matte, np.ones((3, 3))), (3, 3), 0)
    outline = _outline(body.astype(np.uint8))
    slack = float(np.mean(box[2:] - box[:2] - np.ptp(outline, axis=0))) / 2
    pixels = np.dstack([patch, (matte * 255).astype(np.uint8)])
    return Cutout(pixels, card, outline, max(slack, 0.5), int(photo.class_ids[row]))


def _outline(mask: Pixels) -> Floats:
    corners = cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2)
    return np.asarray(corners - (np.array(mask.shape[::-1]) - 1) / 2)
