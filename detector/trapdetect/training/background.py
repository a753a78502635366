"""Finds whether a network will know only one colour of card or sheet."""

import math
from collections import Counter

from trapdetect.datasets.labels import Dataset
from trapdetect.dyeing import Background, background_of
from trapdetect.images import Scale

_PHOTOS = 100
_GLANCE = Scale(frame_pixels=300_000, px_per_mm=0)
_NEARLY_ALL = 0.95


def only_background(dataset: Dataset) -> Background | None:
    photos = dataset.photos[:: math.ceil(len(dataset.photos) / _PHOTOS)]
    seen = Counter(background_of(photo.load(_GLANCE).pixels) for photo in photos)
    ((usual, count),) = seen.most_common(1)
    return usual if count >= _NEARLY_ALL * len(photos) else None
