"""How training crops are varied: our own way, and each paper's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, areas, intersections
from trapdetect.datasets import cheap_camera
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import Sample

MIN_VISIBLE = 0.6  # an insect that is cut or covered more than this is ignored, not background

_HOLES, _HOLE = 8, 24  # Cutout's squares, and their side in px


@dataclass(frozen=True)
class Augmentation:
    """Where a crop falls is random for all of them, which is the translation along both axes."""

    warp: Callable[[Generator], Floats] = lambda rng: np.eye(3)  # about the crop's centre
    retouch: Callable[[Sample, Generator], Sample] = lambda sample, rng: sample
    mosaic: float = 0.0  # the share of crops that are pieced together from four photos


def _quarter_turn_and_zoom(rng: Generator) -> Floats:
    low, high = (0.6, 2.4) if rng.random() < 0.2 else (0.85, 1.18)
    zoom = np.exp(rng.uniform(np.log(low), np.log(high)) + rng.normal(0, 0.04, 2))
    warp = np.eye(3)
    warp[:2, :2] = rng.permutation(np.diag(zoom * rng.choice([-1, 1], 2)))
    return warp


def _cheap_camera(sample: Sample, rng: Generator) -> Sample:
    return replace(sample, pixels=cheap_camera.imitate(sample.pixels, rng))


def _flip_both_ways(rng: Generator) -> Floats:
    return np.diag([*rng.choice([-1.0, 1.0], 2), 1.0])


def _cutout(sample: Sample, rng: Generator) -> Sample:
    if rng.random() < 0.5:
        return sample
    corners = rng.integers(0, len(sample.pixels) - _HOLE, (_HOLES, 2))
    holes = np.hstack([corners, corners + _HOLE])
    pixels = sample.pixels.copy()
    for x1, y1, x2, y2 in holes:
        pixels[y1:y2, x1:x2] = 0
    covered = intersections(sample.boxes[:, None], holes).sum(axis=1) / areas(sample.boxes)
    class_ids = np.where(1 - covered >= MIN_VISIBLE, sample.class_ids, IGNORE)
    return Sample(pixels, sample.boxes, class_ids)


def _rotate_tilt_zoom_and_mirror(rng: Generator) -> Floats:
    degrees, zoom = rng.uniform(-15, 15), math.exp(rng.uniform(-0.22, 0.22))
    perspective = [*rng.uniform(-3e-4, 3e-4, 2), 1]
    warp = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, zoom), perspective])
    warp[:, 0] *= rng.choice([-1, 1])
    return warp


def _brightness(sample: Sample, rng: Generator) -> Sample:
    pixels = cv2.convertScaleAbs(sample.pixels, alpha=rng.uniform(0.85, 1.2))
    return replace(sample, pixels=np.asarray(pixels, np.uint8))


PLAIN = Augmentation()
FIELD = Augmentation(_quarter_turn_and_zoom, _cheap_camera)
YOLOLITE = Augmentation(_flip_both_ways, _cutout)
PANET = Augmentation(_rotate_tilt_zoom_and_mirror, _brightness, mosaic=0.5)
