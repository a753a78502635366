"""Simulated flies and gnats as glue holds them, with wings and legs any way.

The sets' labels cut off long legs, and their photos are too coarse to enlarge to a close view.
"""

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.datasets.cutouts import Cutout, drawn
from trapdetect.datasets.paint import oval, smooth_noise, towards

_SIDE = 256  # px
_BODIES = (18, 20, 18), (40, 32, 22), (25, 45, 60), (45, 85, 105), (70, 85, 80), (30, 40, 40)


def fly(rng: Generator, class_id: int) -> Cutout:
    stout = rng.random()
    length, width = 75 + 55 * stout, 0.06 + 0.12 * stout
    cover = np.zeros((_SIDE, _SIDE), np.float32)
    thorax = np.full(2, _SIDE / 2) - (0, 0.15 * length)
    for side in rng.choice([-1, 1], 2):
        angle, span = side * rng.uniform(0.1, 1.9), length * rng.uniform(0.6, 0.95)
        _wing(cover, thorax, angle, span, rng)
    reach = length * rng.uniform(0.16, 0.5 - 0.25 * stout)
    bunched = rng.choice([-1, 1]) * (rng.random() < 0.5)  # it lies on its side
    for leg in range(rng.integers(3, 7)):
        angle = (bunched or 2 * (leg % 2) - 1) * rng.uniform(0.3, 2.8)
        _limb(cover, thorax, angle, reach, 1.5 + 4 * stout, rng)
    neck = np.pi + rng.normal(0, 0.3)
    head = thorax + towards(neck) * 0.23 * length
    for _ in range(2):
        _limb(
            cover, head, rng.normal(neck, 0.6), length * rng.uniform(0, 0.2) * (1 - stout), 2, rng
        )
    for part in (
        oval(head - towards(neck) * 0.08 * length, neck, 0.17 * length, width * length * 1.4),
        oval(thorax - (0, 0.18 * length), 0, 0.4 * length, width * length * 2.1),
        oval(thorax, rng.normal(0, 0.35), 0.7 * length, width * length * rng.uniform(1.3, 2.2)),
    ):
        cv2.ellipse(cover, part, 1, -1)
    sheen = smooth_noise(_SIDE, int(rng.integers(16, 70)), rng).clip(0) ** 2 * rng.uniform(0, 22)
    colour = rng.choice(_BODIES) * rng.uniform(0.6, 1.3) + sheen[..., None] * rng.uniform(0.6, 1, 3)
    return drawn(colour, cover, cover > 0.1, rng, class_id)


def _wing(cover: Floats, root: Floats, angle: float, span: float, rng: Generator) -> None:
    wing, opacity = np.zeros_like(cover), rng.uniform(0.1, 0.4)
    cv2.ellipse(wing, oval(root, angle, span, span * rng.uniform(0.25, 0.42)), opacity, -1)
    for vein in rng.normal(angle, 0.13, 4):
        cv2.ellipse(wing, oval(root, vein, 0.85 * span, 1), opacity * rng.uniform(1, 1.8), -1)
    cover += (1 - cover) * wing


def _limb(
    cover: Floats, root: Floats, angle: float, reach: float, girth: float, rng: Generator
) -> None:
    """Three joints, each of that reach and thinner than the last."""
    opacity = rng.uniform(0.5, 1)
    for joint in range(3):
        tip = (root + towards(angle) * reach * rng.uniform(0.6, 1.1)).clip(4, _SIDE - 4)
        ends = np.array([root, tip], np.int32)
        cv2.polylines(cover, [ends], False, opacity, max(1, round(girth * 0.75**joint)))
        root, angle = tip, rng.normal(angle, 0.8)
