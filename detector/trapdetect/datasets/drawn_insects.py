"""Simulated beetles, leafhoppers, moth flies, wasps and resting moths: the sets have few.

Without them, anything rounded or large passes for a moth, and anything pale for a mirid.
"""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.datasets.cutouts import Cutout, drawn
from trapdetect.datasets.paint import oval, smooth_noise

_SIDE, _LENGTH = 96, 64  # px, of the picture and of the body in it
_ACROSS, _ALONG = (np.indices((_SIDE, _SIDE), np.float32)[::-1] - _SIDE / 2) / _LENGTH
_FROM_HEAD = (_ALONG + 0.5).clip(0, 1)
_SHELLS = (20, 20, 22), (35, 28, 28), (20, 40, 75), (30, 95, 135), (25, 70, 40), (25, 35, 110)
_SCALES = (25, 60, 100), (20, 70, 135), (22, 28, 40), (75, 90, 105), (90, 130, 160), (45, 50, 85)
_PALE_SCALES = (120, 165, 200), (165, 185, 195), (150, 150, 155)
_HAIRS = (125, 120, 105), (105, 115, 110), (85, 85, 75), (140, 145, 135)
_PALE_WINGS = (195, 190, 140), (150, 175, 110), (120, 160, 165), (165, 170, 160), (70, 105, 120)


def beetle(rng: Generator, class_id: int) -> Cutout:
    """Head, shield and wing cases, with a gloss."""
    width, neck = rng.uniform(0.15, 0.32), rng.uniform(0.28, 0.38)
    parts = (
        (0.08, 0.09, 0.45),
        (neck - 0.1, 0.14, 0.85),
        (0.5 + neck / 2 - 0.04, 0.54 - neck / 2, 1),
    )
    height = _dome(width * _segments(parts, fullness=2.6))
    seams = (np.abs(_FROM_HEAD - neck) < 0.012) | (np.abs(_ACROSS) < 0.01) & (neck < _FROM_HEAD)
    light = (0.45 + 0.75 * height) * (1 - seams * rng.uniform(0, 0.6))
    light *= np.where(neck > _FROM_HEAD, rng.uniform(0.5, 1.1), 1)
    shine = np.exp(-(((_ACROSS / width - rng.uniform(-0.6, 0.6)) / rng.uniform(0.1, 0.35)) ** 2))
    gloss = shine * height * smooth_noise(_SIDE, 8, rng).clip(0) * rng.uniform(0, 150)
    colour = light[..., None] * _one_of(_SHELLS, rng) + gloss[..., None]
    return _finished(colour, height, rng.uniform(0, 0.2), rng, class_id)


def leafhopper(rng: Generator, class_id: int) -> Cutout:
    """A pale wedge with a blunt head."""
    taper = 1 - _FROM_HEAD * rng.uniform(0.1, 0.7)
    ends = np.sqrt((1 - np.abs(2 * _FROM_HEAD - 1) ** rng.uniform(3, 8)).clip(0))
    height = _dome(rng.uniform(0.11, 0.2) * taper * ends)
    light = 1 - (1 - height) * rng.uniform(0.1, 0.6) - (1 - _FROM_HEAD) * rng.uniform(0, 0.3)
    return _finished(light[..., None] * _one_of(_PALE_WINGS, rng), height, 0, rng, class_id)


def moth_fly(rng: Generator, class_id: int) -> Cutout:
    """A grey heart of two broad, hairy wings, with a short body between them."""
    wings, spread = np.zeros((_SIDE, _SIDE), np.float32), rng.uniform(0.15, 0.8)
    for wing in _wings(spread, hinge=-0.45, length=0.9, width=rng.uniform(0.35, 0.55)):
        cv2.ellipse(wings, wing, rng.uniform(0.55, 1), -1)
    height = _dome(rng.uniform(0.1, 0.17) * _segments([(0.33, 0.33, 1)], fullness=2))
    colour = (1 - height * rng.uniform(0.1, 0.6))[..., None] * _one_of(_HAIRS, rng)
    return _finished(colour, height, rng.uniform(0, 0.15), rng, class_id, wings)


def moth(rng: Generator, class_id: int) -> Cutout:
    """With its wings closed, as owlets and leafrollers rest: a dull wedge with bands and spots."""
    shoulders, tips = rng.uniform(0.06, 0.14), rng.uniform(0, 0.22)
    nose = np.sqrt((_FROM_HEAD / rng.uniform(0.12, 0.3)).clip(max=1))
    tail = np.sqrt(((1 - _FROM_HEAD) / rng.uniform(0.02, 0.25)).clip(max=1))
    height = _dome((shoulders + tips * _FROM_HEAD ** rng.uniform(0.6, 1.2)) * nose * tail)
    marks = smooth_noise(_SIDE, int(rng.integers(8, 24)), rng)
    light = 1 + (marks + marks[:, ::-1]) * rng.uniform(0.02, 0.2) - (1 - height) * 0.15
    colour = light[..., None] * _one_of(_SCALES + _PALE_SCALES, rng)
    return _finished(colour, height, rng.uniform(0, 0.25), rng, class_id)


def wasp(rng: Generator, class_id: int) -> Cutout:
    """Or a crane fly: slender, blotched and leggy, with sheer wings that are folded or spread."""
    waist, width = rng.uniform(0.3, 0.5), rng.uniform(0.035, 0.085)
    parts = (
        (0.05, 0.06, 0.7),
        (waist / 2 + 0.06, waist / 2, 0.7),
        (0.5 + waist / 2, 0.52 - waist / 2, 1),
    )
    height = _dome(width * _segments(parts, fullness=2))
    blotches = (
        1 + np.tanh(2 * smooth_noise(_SIDE, int(rng.integers(12, 40)), rng)) * rng.random() * 0.7
    )
    wings, spread = np.zeros((_SIDE, _SIDE), np.float32), rng.uniform(0.05, 1.2) ** 2
    for wing in _wings(spread, hinge=waist - 0.6, length=0.66, width=0.15):
        cv2.ellipse(wings, wing, rng.uniform(0.1, 0.45), -1)
        cv2.ellipse(wings, wing, rng.uniform(0.3, 0.9), 1)
    colour = (blotches * (0.7 + 0.4 * height))[..., None] * _one_of(_SCALES, rng)
    return _finished(colour, height, rng.uniform(0.06, 0.25), rng, class_id, wings)


def _wings(
    spread: float, hinge: float, length: float, width: float
) -> list[cv2.typing.RotatedRect]:
    """Two ellipses, each `spread` radians from the body; the other measures are in its lengths."""
    root = np.array([0, hinge]) * _LENGTH + _SIDE / 2
    return [oval(root, angle, length * _LENGTH, width * _LENGTH) for angle in (-spread, spread)]


def _segments(parts: Iterable[tuple[float, float, float]], fullness: float) -> Floats:
    """The half widths of a body whose parts each have a middle, a half length and a width."""
    ovals = [
        width * np.sqrt((1 - np.abs((_FROM_HEAD - at) / reach) ** fullness).clip(0))
        for at, reach, width in parts
    ]
    return np.asarray(np.max(ovals, axis=0))


def _dome(half_widths: Floats) -> Floats:
    inside = np.abs(_ALONG) < 0.5
    return np.asarray(
        np.sqrt((1 - (_ACROSS / half_widths.clip(1e-6)) ** 2).clip(0))
        * inside
        * (half_widths > 0.01)
    )


def _one_of(colours: tuple[tuple[int, int, int], ...], rng: Generator) -> Floats:
    return np.asarray(rng.choice(colours) * rng.uniform(0.75, 1.2) + rng.normal(0, 7, 3))


def _finished(
    colour: Floats,
    height: Floats,
    legs: float,
    rng: Generator,
    class_id: int,
    wings: Floats | float = 0,
) -> Cutout:
    """With mottling, and six legs that show by so much of its length."""
    mottling = 1 + smooth_noise(_SIDE, int(rng.integers(8, 48)), rng) * rng.uniform(0.02, 0.2)
    body = np.maximum(height > 0, wings, dtype=np.float32)
    matte, hips = body.copy(), 0.6 * _ACROSS[height > 0].max()
    for side, row in np.ndindex(2, 3):
        hip = np.array([hips * (2 * side - 1), 0.12 * row - 0.22])
        bends = rng.normal((0.7 * (2 * side - 1), 0.6 * (row - 1)), 0.35, (2, 2)) * legs
        leg = np.cumsum([hip, *bends], axis=0) * _LENGTH + _SIDE / 2
        cv2.polylines(
            matte, [leg.astype(np.int32)], False, float(legs > 0.05), int(rng.integers(1, 3))
        )
    return drawn(colour * mottling[..., None], np.maximum(matte, body), body > 0, rng, class_id)
