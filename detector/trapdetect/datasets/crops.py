"""Cuts random, augmented training crops from full-size photographs."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, areas, centres, lengths, sides
from trapdetect.datasets.augmentation import MIN_VISIBLE, Augmentation, Mixture, pick
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import Sample, Shelf
from trapdetect.datasets.stock import Stock
from trapdetect.tiling import LETTERBOX

MIN_LENGTH = 6  # px; a smaller insect is ignored

_ON_AN_INSECT = 0.7  # the other crops fall anywhere, to teach the background


class Crops:
    def __init__(
        self,
        photos: Iterable[Sample],
        side: int,
        border: int,
        scratch: Path,
        donors: Iterable[Sample] = (),
        classes: tuple[str, ...] = (),
    ) -> None:
        """`donors` only lend their insects, for pasting."""
        self.side, self._border, self._classes = side, border, classes
        self._photos = Shelf(photos, scratch)
        self._donors = Shelf(donors, scratch / "donors")
        # Crowded cards are drawn more often, but not so often that the sparse ones are lost.
        weights = np.sqrt([len(photo.boxes) + 5 for photo in self._photos.labels])
        self._chances = weights / weights.sum()

    @property
    def fingerprint(self) -> int:
        """Changes with the labels or their scale."""
        labels = self._photos.labels + self._donors.labels
        return zlib.crc32(b"".join(p.boxes.tobytes() + p.class_ids.tobytes() for p in labels))

    def draw(self, rng: Generator, mixture: Mixture) -> Sample:
        augmentation = pick(mixture, rng)
        if rng.random() < augmentation.mosaic:
            crop = self._mosaic(rng, augmentation)
        else:
            crop = self._cut(self.side, self.side, rng, augmentation)
        if augmentation.staging:
            crop = augmentation.staging.stage(crop, self._stock, rng)
        if augmentation.vague:
            untold = np.isin(crop.class_ids, self._stock.told_by_detail)
            crop = replace(crop, class_ids=np.where(untold, IGNORE, crop.class_ids))
        return augmentation.retouch(crop, rng)

    @cached_property
    def _stock(self) -> Stock:
        return Stock(self._photos, self._donors, self._classes)

    def _mosaic(self, rng: Generator, augmentation: Augmentation) -> Sample:
        pixels = np.empty((self.side, self.side, 3), np.uint8)
        boxes, class_ids = [], []
        seams = rng.integers(self.side * 3 // 10, self.side * 7 // 10, 2).tolist()
        for (x1, x2), (y1, y2) in product(*([(0, at), (at, self.side)] for at in seams)):
            piece = self._cut(x2 - x1, y2 - y1, rng, augmentation)
            pixels[y1:y2, x1:x2] = piece.pixels
            boxes.append(piece.boxes + np.array([x1, y1, x1, y1]))
            class_ids.append(piece.class_ids)
        return Sample(pixels, np.concatenate(boxes), np.concatenate(class_ids))

    def _cut(self, width: int, height: int, rng: Generator, augmentation: Augmentation) -> Sample:
        photo = self._photos[rng.choice(len(self._chances), p=self._chances)]
        view = _random_view(photo, augmentation.warp(rng), np.array([width, height]), rng)
        # Without perspective the plainer warp does the same, twice as fast.
        warp, matrix = (
            (cv2.warpPerspective, view) if view[2, :2].any() else (cv2.warpAffine, view[:2])
        )
        pixels = warp(
            photo.pixels, matrix, (width, height), borderMode=self._border, borderValue=LETTERBOX
        )
        whole = _warped(photo.boxes, view)
        boxes = whole.clip(0, [width, height] * 2)
        visible = areas(boxes) / areas(whole)
        clear = (visible >= MIN_VISIBLE) & (lengths(boxes) >= MIN_LENGTH)
        class_ids = np.where(clear, photo.class_ids, IGNORE)
        inside = visible > 0
        return Sample(np.asarray(pixels, np.uint8), boxes[inside], class_ids[inside], photo.unsaid)


def _random_view(photo: Sample, warp: Floats, size: Floats, rng: Generator) -> Floats:
    """The map from photo to crop, as a 3 by 3 matrix."""
    reach = np.abs(np.linalg.inv(warp[:2, :2])) @ size / 2
    extent = np.array(photo.pixels.shape[1::-1])
    if len(photo.boxes) and rng.random() < _ON_AN_INSECT:
        centre = rng.choice(centres(photo.boxes)) + rng.uniform(-0.8, 0.8, 2) * reach
    else:
        centre = rng.uniform(0, extent)
    centre = np.minimum(np.maximum(centre, reach), extent - reach).round()
    return _shift(size // 2) @ warp @ _shift(-centre)


def _shift(by: Floats) -> Floats:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]], np.float64)


def _warped(boxes: Floats, view: Floats) -> Floats:
    """Boxes around the ellipses that fill `boxes`; those around their corners would be loose."""
    half = sides(boxes) / 2
    # OpenCV maps pixels by their centres, which lie half a pixel inside a box's coordinates.
    points = centres(boxes) - 0.5 + np.stack([half * (0, 0), half * (1, 0), half * (0, 1)])
    mapped = points @ view[:, :2].T + view[:, 2]
    centre, *axis_ends = mapped[..., :2] / mapped[..., 2:] + 0.5
    reach = np.hypot(*(end - centre for end in axis_ends))
    return np.concatenate([centre - reach, centre + reach], axis=1)
