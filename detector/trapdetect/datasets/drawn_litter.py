"""Simulated flakes, splinters and grit, as large as insects: the sets' cards have few."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.datasets.cutouts import Cutout, drawn
from trapdetect.datasets.paint import smooth_noise
from trapdetect.datasets.samples import NO_LABEL

_SIDE = 96  # px
_MATTERS = (18, 20, 20), (30, 30, 25), (30, 55, 70), (60, 75, 50), (80, 110, 130)


def debris(rng: Generator) -> Cutout:
    cover = np.zeros((_SIDE, _SIDE), np.float32)
    shapes = [_flake, _flake, _splinter, _tangle]
    for corners in shapes[rng.integers(len(shapes))](rng):
        cv2.fillPoly(cover, [((corners * 0.4 + 0.5) * _SIDE).astype(np.int32)], 1)
    whole = cover > 0
    crumbs = smooth_noise(_SIDE, int(rng.integers(8, 30)), rng)
    cover *= (1 + (crumbs - 0.5) * rng.uniform(-0.3, 0.7)).clip(0, 1) * rng.uniform(0.7, 1)
    grain = 1 + smooth_noise(_SIDE, int(rng.integers(8, 40)), rng) * rng.uniform(0, 0.4)
    colour = grain[..., None] * (rng.choice(_MATTERS) + rng.normal(0, 8, 3))
    return drawn(colour, cover, whole, rng, NO_LABEL)


def _flake(rng: Generator) -> list[Floats]:
    corners = int(rng.integers(4, 24))
    angles = (np.arange(corners) + rng.random(corners)) * 2 * np.pi / corners
    radii = rng.uniform(rng.uniform(0.2, 0.7), 1, (corners, 1)) * (rng.uniform(0.45, 1), 1)
    return [np.column_stack([np.sin(angles), np.cos(angles)]) * radii]


def _splinter(rng: Generator) -> list[Floats]:
    corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]]) * rng.uniform(0.6, 1, (4, 2))
    return [corners * (rng.uniform(0.06, 0.25), 1)]


def _tangle(rng: Generator) -> list[Floats]:
    """Of fibres, or of legs whose owner has gone."""
    points = rng.uniform(-1, 1, (rng.integers(3, 8), 1, 2))
    return [np.vstack([a, b, b + rng.normal(0, 0.06, 2)]) for a, b in pairwise(points)]
