"""How training crops are varied: our own way, and each paper's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, areas, intersections
from trapdetect.datasets.cheap_camera import cheap_camera, good_camera, overexposed
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import Sample
from trapdetect.datasets.staging import Staging
from trapdetect.datasets.stock import Cast

MIN_VISIBLE = 0.6  # an insect that is cut or covered more than this is ignored, not background

_HOLES, _HOLE = 8, 24  # Cutout's squares, and their side in px


@dataclass(frozen=True)
class Augmentation:
    """Where a crop falls is random for all of them, which is the translation along both axes."""

    warp: Callable[[Generator], Floats] = lambda rng: np.eye(3)  # about the crop's centre
    retouch: Callable[[Sample, Generator], Sample] = lambda sample, rng: sample
    mosaic: float = 0.0  # the share of crops that are pieced together from four photos
    staging: Staging | None = None
    vague: bool = False  # too soft to tell species by their details, so their labels are ignored
    share: float = 1.0  # of the crops, in a mixture


Mixture = tuple[Augmentation, ...]


def pick(mixture: Mixture, rng: Generator) -> Augmentation:
    shares = np.array([way.share for way in mixture])
    return mixture[rng.choice(len(mixture), p=shares / shares.sum())]


def _quarter_turn_and_zoom(rng: Generator, low: float = 0.85, high: float = 1.18) -> Floats:
    zoom = np.exp(rng.uniform(np.log(low), np.log(high)) + rng.normal(0, 0.04, 2))
    warp = np.eye(3)
    warp[:2, :2] = rng.permutation(np.diag(zoom * rng.choice([-1, 1], 2)))
    if rng.random() < 0.3:  # any farther, and an upright box says too little of the turned one
        warp[:2] = cv2.getRotationMatrix2D((0, 0), rng.uniform(-15, 15), 1) @ warp
    return warp


def _zoom(low: float, high: float) -> Callable[[Generator], Floats]:
    return partial(_quarter_turn_and_zoom, low=low, high=high)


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
    return replace(sample, pixels=pixels, class_ids=class_ids)


def _rotate_tilt_zoom_and_mirror(rng: Generator) -> Floats:
    degrees, zoom = rng.uniform(-15, 15), math.exp(rng.uniform(-0.22, 0.22))
    perspective = [*rng.uniform(-3e-4, 3e-4, 2), 1]
    warp = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, zoom), perspective])
    warp[:, 0] *= rng.choice([-1, 1])
    return warp


def _brightness(sample: Sample, rng: Generator) -> Sample:
    pixels = cv2.convertScaleAbs(sample.pixels, alpha=rng.uniform(0.85, 1.2))
    return replace(sample, pixels=np.asarray(pixels, np.uint8))


PLAIN = (Augmentation(),)
YOLOLITE = (Augmentation(_flip_both_ways, _cutout),)
PANET = (Augmentation(_rotate_tilt_zoom_and_mirror, _brightness, mosaic=0.5),)

# For the camera that took the photos, on good days and bad.
FIELD = (
    Augmentation(_quarter_turn_and_zoom, good_camera, share=0.7),
    Augmentation(_quarter_turn_and_zoom, good_camera, staging=Staging(most=2), share=0.15),
    Augmentation(_zoom(0.7, 1.8), cheap_camera, share=0.15),
)

# For any camera. A trap's is closer and softer than a phone, and its cards are cleaner.
_trap_camera = partial(cheap_camera, refit=True)
_CLEAN_CARD = Staging(
    most=8,
    cast=Cast(own=12, borrowed=2, strangers=1, beetles=1, leafhoppers=2.2, moth_flies=2),
    balance=-1.5,
    zoom=(1.3, 2.2),
    variety=0.12,
    lengths=(16, 34),
    resized=0.1,
    overlap=0.2,
    disguised=0.3,
    depth=0.25,
    trimmed=0.15,
    litter=14,
    blank=True,
)
_LARGE_FLIES = replace(_CLEAN_CARD, most=4, cast=Cast(own=2, flies=2), lengths=(28, 110), litter=5)
_RARE_SPECIES = Staging(most=3, cast=Cast(own=10, leafhoppers=1), balance=0.6)
ANY_CARD = (
    Augmentation(_zoom(0.8, 1.3), good_camera, share=0.38),
    Augmentation(_zoom(0.8, 1.3), good_camera, staging=_RARE_SPECIES, share=0.14),
    Augmentation(_zoom(0.6, 2.4), good_camera, share=0.05),
    Augmentation(_zoom(1.3, 2.4), _trap_camera, vague=True, share=0.22),
    Augmentation(retouch=_trap_camera, staging=_CLEAN_CARD, vague=True, share=0.13),
    Augmentation(retouch=_trap_camera, staging=_LARGE_FLIES, vague=True, share=0.05),
    Augmentation(
        retouch=good_camera,
        staging=replace(_CLEAN_CARD, cast=Cast(), balance=0.5, resized=0),
        share=0.03,
    ),
)

# For any sheet, from a handful of photos: most of the insects in a crop are pasted.
_VISITORS = Staging(
    most=7,
    cast=Cast(own=6, borrowed=1.8, beetles=0.3, wasps=0.8, flies=0.4, moths=1.4),
    balance=0.6,
    zoom=(0.8, 1.25),
    variety=0.25,
    lengths=(13, 130),
    resized=0.4,
    squeeze=0.6,
    disguised=0.1,
    depth=0.5,
    legless_boxes=True,
    stains=6,
    litter=2,
)
_TRAY = replace(
    _VISITORS,
    most=16,
    cast=Cast(own=5, borrowed=1.5, beetles=2, moths=1),
    overlap=0.35,
    blank=True,
    ruled=0.6,
)
_HEAP = replace(
    _TRAY,
    most=50,
    cast=Cast(own=1, borrowed=1, beetles=2.5, moths=0.7),
    lengths=(28, 110),
    resized=1,
    overlap=0.5,
)
ANY_SHEET = (
    Augmentation(_zoom(0.5, 1.6), good_camera, staging=_VISITORS, share=0.35),
    Augmentation(_zoom(0.5, 1.6), overexposed, staging=_VISITORS, share=0.25),
    Augmentation(_zoom(0.5, 1.6), cheap_camera, staging=_VISITORS, share=0.17),
    Augmentation(retouch=good_camera, staging=_TRAY, share=0.12),
    Augmentation(retouch=cheap_camera, staging=_TRAY, share=0.06),
    Augmentation(retouch=good_camera, staging=_HEAP, share=0.05),
)
