"""Chooses the size that photos are brought to, so that insects suit the network."""

import math

import numpy as np

from trapdetect.boxes import Floats, sides
from trapdetect.datasets.labels import Dataset
from trapdetect.images import MAX_WORKING_PIXELS, Scale

_USUAL_INSECT = 18, 64  # px; the median label is brought into this range


def sizes_at(dataset: Dataset, scale: Scale) -> Floats:
    """The width and height of each insect, as a network sees it."""
    photos = dataset.photos
    return np.concatenate([sides(p.boxes[~p.ignored]) * scale.zoom(*p.size) for p in photos])


def choose_scale(
    dataset: Dataset, usual: Scale, megapixels: float | None, px_per_mm: float | None = None
) -> Scale:
    """`usual`, unless the user says otherwise or the insects would be too small or too large."""
    if megapixels:
        pixels = round(megapixels * 1e6)
    else:
        median = float(np.median(np.sqrt(sizes_at(dataset, usual).prod(axis=1))))
        zoom = float(np.clip(median, *_USUAL_INSECT)) / median
        pixels = min(round(usual.frame_pixels * zoom**2), MAX_WORKING_PIXELS)
    guess = usual.px_per_mm * math.sqrt(pixels / usual.frame_pixels)
    return Scale(pixels, px_per_mm or round(guess, 2))
