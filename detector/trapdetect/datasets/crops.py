"""Cuts random, augmented training crops from full-size photographs."""

import zlib
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, Indices, areas, centres, lengths
from trapdetect.datasets.augment import augment
from trapdetect.datasets.labels import IGNORE, Dataset, LabelledPhoto
from trapdetect.errors import DatasetError, ImageError
from trapdetect.images import Scale, load_frame
from trapdetect.lighting import Pixels, even_out

_ON_AN_INSECT = 0.7  # the other crops fall anywhere, to teach the background
_MIN_VISIBLE = 0.6  # an insect cut more than this is ignored, not background
_MIN_LENGTH = 6  # px


@dataclass(frozen=True)
class Sample:
    pixels: Pixels
    boxes: Floats
    class_ids: Indices


def prepare(photo: LabelledPhoto, scale: Scale) -> Sample:
    """The photo as the network will see it on a trap."""
    try:
        frame = load_frame(photo.path, scale)
    except ImageError as error:
        raise DatasetError(f"{photo.path}: {error}") from None
    boxes = photo.boxes * np.array(frame.zoom * 2, np.float32)
    return Sample(even_out(frame.pixels), boxes, photo.class_ids)


class Crops:
    def __init__(self, dataset: Dataset, scale: Scale, side: int) -> None:
        self._side = side
        self._photos = [prepare(photo, scale) for photo in dataset.photos]
        # Crowded cards are drawn more often, but not so often that the sparse ones are lost.
        weights = np.sqrt([len(photo.boxes) + 5 for photo in self._photos])
        self._chances = weights / weights.sum()

    @property
    def fingerprint(self) -> int:
        """Changes with the labels or their scale."""
        return zlib.crc32(b"".join(p.boxes.tobytes() + p.class_ids.tobytes() for p in self._photos))

    def draw(self, rng: Generator) -> Sample:
        photo = self._photos[rng.choice(len(self._photos), p=self._chances)]
        view = self._random_view(photo, rng)
        size = self._side, self._side
        pixels = cv2.warpAffine(photo.pixels, view, size, borderMode=cv2.BORDER_REPLICATE)

        corners = photo.boxes.reshape(-1, 2, 2) @ view[:, :2].T + view[:, 2]
        whole = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
        boxes = whole.clip(0, self._side)
        visible = areas(boxes) / areas(whole)
        clear = (visible >= _MIN_VISIBLE) & (lengths(boxes) >= _MIN_LENGTH)
        class_ids = np.where(clear, photo.class_ids, IGNORE)
        inside = visible > 0
        return Sample(augment(np.asarray(pixels, np.uint8), rng), boxes[inside], class_ids[inside])

    def _random_view(self, photo: Sample, rng: Generator) -> Floats:
        """An affine map from photo to crop. Only quarter turns, since they keep boxes tight."""
        low, high = (0.6, 2.4) if rng.random() < 0.2 else (0.85, 1.18)
        zoom = np.exp(rng.uniform(np.log(low), np.log(high)) + rng.normal(0, 0.04, 2))
        linear = rng.permutation(np.diag(zoom * rng.choice([-1, 1], 2)))
        reach = self._side / 2 / zoom
        extent = np.array(photo.pixels.shape[1::-1])
        if len(photo.boxes) and rng.random() < _ON_AN_INSECT:
            centre = rng.choice(centres(photo.boxes)) + rng.uniform(-0.8, 0.8, 2) * reach
        else:
            centre = rng.uniform(0, extent)
        centre = np.minimum(np.maximum(centre, reach), extent - reach)
        return np.column_stack([linear, self._side / 2 - linear @ centre]).astype(np.float32)
