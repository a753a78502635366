"""Lifts labelled insects off their photos, so that they can be pasted elsewhere."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trapdetect.boxes import Floats, grown, intersections, lengths
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.paint import as_bytes
from trapdetect.datasets.samples import NO_LABEL, Sample, Shelf
from trapdetect.lighting import PAPER, Pixels

_PER_CLASS = 1500
_PHOTOS_FOR_LITTER = 50
_SMALLEST = 12  # px
_LITTER = 6, 48  # px, the least and the most
_MOST_REMAINING = 0.35  # of its darkness
_SURROUND = 5  # px of card around the label, from which its colour is taken
_CLEAR = 25  # levels from the card's colour at which a pixel is all insect, beyond the grain


@dataclass(frozen=True)
class Cutout:
    pixels: Pixels  # BGRA
    card: Floats  # the colour that it lay on
    outline: Floats  # points around its body, from the middle of `pixels`
    slack: float  # how far its label reached beyond them, in px
    class_id: int
    borrowed: bool = False  # from another set
    simulated: bool = False

    @cached_property
    def length(self) -> float:
        return float(np.ptp(self.outline, axis=0).max())

    @cached_property
    def trunk(self) -> Self:
        """With its legs and wings tucked in, as a beetle's or a leafhopper's are."""
        solid = self._solid()
        if self.simulated or solid.sum() < _SMALLEST**2 / 2:
            return self
        return replace(self._within(solid), outline=outline_of(solid), slack=_SURROUND / 2)

    def boxed_without_legs(self) -> Self:
        return replace(self, outline=self.trunk.outline, slack=1)

    @cached_property
    def remains(self) -> Self | None:
        """Only its legs and wings, which are no catch. None if they would still look like it."""
        rest = self._within(1 - cv2.dilate(self._solid(), np.ones((5, 5))))
        return rest if rest._darkness() < _MOST_REMAINING * self._darkness() else None

    def as_stranger(self, class_id: int) -> Self:
        """Boxed tightly, and darker, or on a washed-out card it could not be seen at all."""
        pixels = (self.pixels * (0.8, 0.8, 0.8, 1)).astype(np.uint8)
        return replace(self, pixels=pixels, slack=1, class_id=class_id)

    def _darkness(self) -> float:
        return float(((self.card[1] - self.pixels[..., 1]).clip(0) * self.pixels[..., 3]).sum())

    def _solid(self) -> Pixels:
        dark = (self.pixels[..., 1] < self.card[1] / 2).astype(np.uint8)
        width = max(3, min(dark.shape) // 12) | 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        return np.asarray(cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc), np.uint8)

    def _within(self, mask: cv2.typing.MatLike) -> Self:
        pixels = self.pixels.copy()
        pixels[..., 3] = pixels[..., 3] * cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0)
        return replace(self, pixels=pixels)


def lift(shelf: Shelf) -> list[list[Cutout]]:
    """For each class, up to a limit."""
    labels, rng, pools = defaultdict(list), np.random.default_rng(0), []
    for index, photo in enumerate(shelf.labels):
        for row in np.flatnonzero(photo.class_ids != IGNORE):
            labels[int(photo.class_ids[row])].append((index, int(row)))
    for _, listed in sorted(labels.items()):
        tried = (cut_out(shelf[index], row) for index, row in rng.permutation(listed))
        pools.append(list(islice(filter(None, tried), _PER_CLASS)))
    return pools


def lift_litter(shelf: Shelf) -> list[Cutout]:
    """Dark things with no label: dirt, fragments, and insects too small to count."""
    rng, litter = np.random.default_rng(0), []
    fully_labelled = [i for i, p in enumerate(shelf.labels) if NO_LABEL not in p.unsaid.values()]
    for index in rng.permutation(fully_labelled)[:_PHOTOS_FOR_LITTER]:
        photo = shelf[index]
        dark = (photo.pixels[..., 1] < 0.6 * PAPER).astype(np.uint8)
        x, y, width, height = cv2.connectedComponentsWithStats(dark)[2][1:, :4].T
        marks = np.column_stack([x - 3, y - 3, x + width + 3, y + height + 3])
        sized = marks[
            (np.minimum(width, height) >= _LITTER[0]) & (np.maximum(width, height) <= _LITTER[1])
        ]
        for mark in rng.permutation(sized)[: _PER_CLASS // _PHOTOS_FOR_LITTER]:
            marked = Sample(photo.pixels, np.vstack([mark, photo.boxes]), np.array([NO_LABEL]))
            litter.append(cut_out(marked, 0))
    return [one for one in litter if one]


def cut_out(photo: Sample, row: int) -> Cutout | None:
    """None for an insect that is tiny, touches another or lies among dirt."""
    box = photo.boxes[row]
    x1, y1, x2, y2 = grown(box.round(), _SURROUND).astype(int)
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
    outline = outline_of(body.astype(np.uint8))
    slack = float(np.mean(box[2:] - box[:2] - np.ptp(outline, axis=0))) / 2
    pixels = np.dstack([patch, (matte * 255).astype(np.uint8)])
    return Cutout(pixels, card, outline, max(slack, 0.5), int(photo.class_ids[row]))


def drawn(
    colour: Floats, cover: Floats, boxed: NDArray[np.bool_], rng: Generator, class_id: int
) -> Cutout:
    """A simulated one, whose label encloses the pixels that are `boxed`."""
    picture = cv2.GaussianBlur(np.dstack([colour, cover * 255]), (0, 0), rng.uniform(0.5, 1.2))
    x, y, width, height = cv2.boundingRect(as_bytes(picture[..., 3]))
    used = np.s_[y : y + height, x : x + width]
    card, outline = np.full(3, PAPER, np.float32), outline_of(boxed[used].astype(np.uint8))
    return Cutout(as_bytes(picture[used]), card, outline, 1.5, class_id, simulated=True)


def outline_of(mask: Pixels) -> Floats:
    corners = cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2)
    return np.asarray(corners - (np.array(mask.shape[::-1]) - 1) / 2)
