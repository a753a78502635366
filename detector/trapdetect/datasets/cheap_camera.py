"""Makes a crop of an evenly lit card look like one from another camera, in a field."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, centres, lengths, sides
from trapdetect.datasets.blemishes import dew, glare, scribble, stamp
from trapdetect.datasets.paint import as_bytes, card_colour, shaded, smooth_noise
from trapdetect.datasets.samples import Sample
from trapdetect.lighting import PAPER, Pixels

_BODY = 0.08  # of the card's brightness; a tone curve leaves it where it is


def good_camera(crop: Sample, rng: Generator) -> Sample:
    pixels = _spoilt(crop.pixels, {scribble: 0.06, stamp: 0.05, glare: 0.05}, rng)
    if rng.random() < 0.3:
        pixels = _lens(pixels, rng, strength=0.2)
    return replace(crop, pixels=_recolour(_retone(pixels, rng, 0.35), rng, 0.35))


def cheap_camera(crop: Sample, rng: Generator) -> Sample:
    """Each fault has its own strength, so that none tells the network to expect the others."""
    pixels = _retone(crop.pixels, rng, strength=1)
    pixels = _spoilt(pixels, {scribble: 0.1, dew: 0.2, glare: 0.15, _shadows: 0.2}, rng)
    pixels = _recolour(pixels, rng, strength=1)
    if rng.random() < 0.4:
        _glints(pixels, crop.boxes, rng)
    return replace(crop, pixels=_lens(pixels, rng, strength=1))


def overexposed(crop: Sample, rng: Generator) -> Sample:
    """A sheet that the lamp burns out, and the paler parts of its insects with it."""
    lifted = cv2.convertScaleAbs(_retone(crop.pixels, rng, 1), alpha=rng.uniform(1.05, 1.5))
    return good_camera(replace(crop, pixels=as_bytes(np.minimum(lifted, PAPER))), rng)


def _spoilt(
    crop: Pixels, chances: dict[Callable[[Pixels, Generator], Pixels], float], rng: Generator
) -> Pixels:
    for spoil, chance in chances.items():
        if rng.random() < chance:
            crop = spoil(crop, rng)
    return crop


def _retone(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    """Bend the tones between black and the card: one camera shows wings that another loses."""
    gamma = np.exp(rng.uniform(-0.95, 0.3) * strength)
    card, levels = card_colour(crop).clip(1), np.arange(256)[:, None]
    bent = ((levels / card) ** gamma - _BODY**gamma) / (1 - _BODY**gamma) * (1 - _BODY) + _BODY
    return as_bytes(
        cv2.LUT(crop, as_bytes(np.where(levels < card, bent * card + 0.5, levels))[None])
    )


def _recolour(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    """Vary what evening out leaves behind: contrast, saturation and a colour cast."""
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * (1 - rng.uniform(-0.15, 0.4) * strength)
    contrast = 1 + rng.uniform(-0.4, 0.25) * strength
    card = card_colour(crop)
    washed_out = (PAPER - card) * max(0, rng.uniform(-0.3, 1))
    shifted = card + (washed_out + rng.uniform([-25, -12, -50], 14)) * strength
    matrix = mix * contrast
    # The card takes most of the tint, and black takes another.
    matrix[:, 1] += (
        (shifted - card) * rng.uniform(0.6, 1) + rng.normal(0, (14, 4, 12)) * strength
    ) / PAPER
    return as_bytes(cv2.transform(crop, np.column_stack([matrix, shifted - matrix @ card])))


def _shadows(crop: Pixels, rng: Generator) -> Pixels:
    """As from a lamp to one side."""
    dark = (1 - crop[::4, ::4, 1] / card_colour(crop)[1].clip(1)).clip(0, 1)
    aside = np.column_stack([np.eye(2), rng.uniform(-4, 4, 2)])
    cast = cv2.GaussianBlur(cv2.warpAffine(dark, aside, dark.shape), (0, 0), rng.uniform(0.5, 2))
    return shaded(crop, np.asarray(cv2.resize(cast * rng.uniform(0.1, 0.4), crop.shape[:2])))


def _glints(crop: Pixels, boxes: Floats, rng: Generator) -> None:
    """A flash shines on backs and wings. Drawn in place."""
    for box in boxes[rng.random(len(boxes)) < 0.5]:
        colour = (rng.uniform(150, 255) * rng.uniform((1, 0.85, 0.7), 1)).tolist()
        spots = centres(box) + sides(box) * rng.normal(0, 0.1, (rng.integers(1, 7), 2))
        for x, y in spots.clip(0, len(crop) - 1).astype(int).tolist():
            if crop[y, x, 1] < PAPER / 2:
                axes = (
                    (lengths(box).clip(max=60) * rng.uniform(0, (0.11, 0.045))).astype(int).tolist()
                )
                cv2.ellipse(crop, (x, y), axes, rng.uniform(0, 180), 0, 360, colour, -1)


def _lens(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    """Blur, then add the blotchy noise of a small sensor."""
    blurred = cv2.GaussianBlur(crop, (0, 0), 0.4 + 2.2 * strength * rng.random() ** 1.5)
    grains = len(crop) // int(rng.integers(1, 5))
    noise = smooth_noise(len(crop), grains, rng) * (6 * strength * rng.random())
    offset = cv2.cvtColor(cv2.convertScaleAbs(noise, beta=128), cv2.COLOR_GRAY2BGR)
    return as_bytes(cv2.addWeighted(blurred, 1, offset, 1, -128))
