"""Makes a crop of an evenly lit card look like one from another camera, in a field."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.datasets.blemishes import dew, glare, scribble, stamp, sunlight
from trapdetect.datasets.paint import as_bytes, card_colour, shaded, smooth_noise
from trapdetect.datasets.samples import Sample
from trapdetect.datasets.visible_boxes import boxed_as_seen
from trapdetect.lighting import PAPER, Pixels

_BODY = 0.08  # of the card's brightness; a tone curve leaves it where it is


def good_camera(crop: Sample, rng: Generator) -> Sample:
    pixels = _spoilt(crop.pixels, {scribble: 0.06, stamp: 0.05, glare: 0.05, _sharpened: 0.55}, rng)
    if rng.random() < 0.3:
        pixels = _sensor(pixels, rng, strength=0.2)
    return replace(crop, pixels=_recolour(_retone(pixels, rng, 0.35), rng, 0.35))


def cheap_camera(crop: Sample, rng: Generator, refit: bool = False) -> Sample:
    """Each fault has its own strength, so that none tells the network to expect the others."""
    crop = replace(crop, pixels=_blurred(_retone(crop.pixels, rng, 1), rng, strength=1))
    if refit:
        crop = boxed_as_seen(crop)
    pixels = _spoilt(crop.pixels, {scribble: 0.1, dew: 0.2, glare: 0.15}, rng)
    pixels = _spoilt(pixels, {_shadows: 0.2, sunlight: 0.25, _glints: 0.4, _sharpened: 0.2}, rng)
    pixels = _recolour(pixels, rng, strength=1)
    return replace(crop, pixels=_sensor(_blurred(pixels, rng, strength=0.4), rng, strength=1))


def overexposed(crop: Sample, rng: Generator) -> Sample:
    """A sheet that the lamp burns out, and the paler parts of its insects with it."""
    lifted = cv2.convertScaleAbs(_retone(crop.pixels, rng, 1), alpha=rng.uniform(1.05, 1.5))
    return good_camera(replace(crop, pixels=as_bytes(np.minimum(lifted, PAPER))), rng)


def softened(crop: Pixels, rng: Generator) -> Pixels:
    """The same view, a little out of focus or saved once more."""
    return _spoilt(crop, {_defocused: 0.7, _bled: 0.3, _compressed: 0.5}, rng)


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


def _glints(crop: Pixels, rng: Generator) -> Pixels:
    """A flash shines on backs and wings, and on grit too."""
    glossy, dark = crop.copy(), np.argwhere(crop[::4, ::4, 1].T < PAPER / 2) * 4
    colour = (rng.uniform(150, 255) * rng.uniform((1, 0.85, 0.7), 1)).tolist()
    for spot in rng.choice(dark, min(int(len(dark) * rng.uniform(0, 0.15)), 30)).tolist():
        axes = rng.integers(0, (5, 3)).tolist()
        cv2.ellipse(glossy, spot, axes, rng.uniform(0, 180), 0, 360, colour, -1)
    return glossy


def _blurred(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    return as_bytes(cv2.GaussianBlur(crop, (0, 0), 0.2 + 2.2 * strength * rng.random() ** 1.5))


def _defocused(crop: Pixels, rng: Generator) -> Pixels:
    return as_bytes(cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.4, 1.3)))


def _bled(crop: Pixels, rng: Generator) -> Pixels:
    """Colour runs over the edges, as JPEG and a camera's denoising make it."""
    runny = cv2.cvtColor(cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.7, 1.8)), cv2.COLOR_BGR2YCrCb)
    runny[..., 0] = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    return as_bytes(cv2.cvtColor(runny, cv2.COLOR_YCrCb2BGR))


def _sharpened(crop: Pixels, rng: Generator) -> Pixels:
    """Mostly just enough to undo the blur of warping, which a photo on a trap does not have."""
    amount = 0.2 + 1.3 * rng.random() ** 2
    soft = cv2.GaussianBlur(crop, (0, 0), 0.7 + 1.3 * rng.random() ** 4)
    return as_bytes(cv2.addWeighted(crop, 1 + amount, soft, -amount, 0))


def _sensor(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    """Add the blotchy noise of a small sensor and, half the time, what JPEG does."""
    grains = len(crop) // int(rng.integers(1, 5))
    noise = smooth_noise(len(crop), grains, rng) * (6 * strength * rng.random())
    offset = cv2.cvtColor(cv2.convertScaleAbs(noise, beta=128), cv2.COLOR_GRAY2BGR)
    noisy = as_bytes(cv2.addWeighted(crop, 1, offset, 1, -128))
    return _spoilt(noisy, {_compressed: 0.5}, rng)


def _compressed(crop: Pixels, rng: Generator) -> Pixels:
    _, file = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))])
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR), np.uint8)
