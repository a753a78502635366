"""Makes a crop of an evenly lit card look like one from a cheap camera in a field."""

import string
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.datasets.samples import Sample
from trapdetect.lighting import PAPER, Pixels

_WRITING = list(string.ascii_letters + string.digits * 3 + ":./-" * 3)


def scribble(crop: Pixels, rng: Generator) -> Pixels:
    """Add marker-pen writing: people date their cards."""
    side = crop.shape[0]
    ink = np.zeros((side, side), np.uint8)
    thickness = int(rng.integers(3, 22))
    if rng.random() < 0.5:
        text = "".join(rng.choice(_WRITING, 5))
        origin = int(rng.integers(-side // 2, side // 2)), int(rng.integers(side // 4, side))
        cv2.putText(
            ink, text, origin, cv2.FONT_HERSHEY_SIMPLEX, thickness * rng.uniform(0.2, 0.4), 255, 2
        )
    else:
        along = np.linspace(0, 1, 40)[:, None]
        for _ in range(rng.integers(1, 4)):
            turns = rng.uniform(1, 7, 2) * along + rng.uniform(0, 7, 2)
            stroke = rng.uniform(0, side, 2) + np.sin(turns) * thickness * rng.uniform(1.5, 7, 2)
            cv2.polylines(ink, [stroke.astype(np.int32)], False, 255, thickness)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
    cover = cv2.GaussianBlur(cv2.warpAffine(ink, turn, (side, side)), (0, 0), 1) / np.float32(255)
    streaks = smooth_noise(side, 32, rng) * 0.07 + rng.uniform(0.7, 1)
    tint = rng.uniform(0, 0.8, 3) * (rng.random() < 0.3)
    return _bytes(crop * (1 - (cover * streaks)[..., None] * (1 - tint).astype(np.float32)))


def dew(crop: Pixels, rng: Generator) -> Pixels:
    """Add round droplets, pale or clear, with a darker rim and at times a glint."""
    wet, card = crop.copy(), card_colour(crop)
    rim = (card * rng.uniform(0.6, 1)).tolist()
    drop = (card + (235 - card) * rng.uniform(0.3, 1)).tolist()
    largest, glint = rng.integers(5, 20), rng.random() < 0.3
    for x, y in rng.integers(0, len(crop), (rng.integers(5, 120), 2)).tolist():
        radius = 2 + (largest - 2) * rng.random() ** 2
        axes, angle = (radius * rng.uniform(0.8, 1.25, 2)).astype(int).tolist(), rng.uniform(0, 180)
        cv2.ellipse(wet, (x + 1, y + 1), axes, angle, 0, 360, rim, 2)
        cv2.ellipse(wet, (x, y), axes, angle, 0, 360, drop, -1)
        if glint:
            cv2.circle(wet, (x - axes[0] // 3, y - axes[1] // 3), axes[0] // 3, (255,) * 3, -1)
    share = rng.uniform(0.15, 0.55)
    return _bytes(cv2.addWeighted(crop, 1 - share, wet, share, 0))


def glare(crop: Pixels, rng: Generator) -> Pixels:
    """Add a patch of ragged highlights, as a lamp leaves on wet glue."""
    side = len(crop)
    streaks = cv2.resize(
        rng.standard_normal(side // rng.integers(3, 20, 2), np.float32), (side, side)
    )
    ripples = streaks + smooth_noise(side, side // 4, rng) * rng.uniform(0, 0.6)
    shine = (0.7 * smooth_noise(side, 4, rng) + 0.5 * ripples - 1) * rng.uniform(1, 3)
    cover = cv2.GaussianBlur(shine.clip(0, rng.uniform(0.3, 0.8)), (0, 0), 1)
    return _bytes(cv2.blendLinear(crop, np.full_like(crop, 245), 1 - cover, cover))


def recolour(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    """Vary what evening out leaves behind: contrast, saturation and a colour cast."""
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * (1 - rng.uniform(-0.15, 0.5) * strength)
    contrast = 1 + rng.uniform(-0.4, 0.3) * strength
    card = card_colour(crop)
    washed_out = (PAPER - card) * rng.uniform(-0.1, 0.85)
    shifted = card + (washed_out + rng.uniform([-25, -12, -50], 14)) * strength
    matrix = mix * contrast
    matrix[:, 1] += (shifted - card) / PAPER * rng.uniform(0.6, 1)  # tint the card, not the black
    return _bytes(cv2.transform(crop, np.column_stack([matrix, shifted - matrix @ card])))


def cheap_lens(crop: Pixels, rng: Generator) -> Pixels:
    """Blur, then add the blotchy noise of a small sensor."""
    side, blurred = len(crop), cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.5, 2))
    noise = smooth_noise(side, side // int(rng.integers(1, 5)), rng) * rng.uniform(0, 6)
    return _bytes(cv2.add(blurred, cv2.merge([noise] * 3), dtype=cv2.CV_8U))


def good_camera(crop: Sample, rng: Generator) -> Sample:
    pixels = scribble(crop.pixels, rng) if rng.random() < 0.06 else crop.pixels
    return replace(crop, pixels=recolour(pixels, rng, strength=0.3))


def cheap_camera(crop: Sample, rng: Generator) -> Sample:
    pixels = crop.pixels
    for spoil, chance in (scribble, 0.12), (dew, 0.25), (glare, 0.18):
        if rng.random() < chance:
            pixels = spoil(pixels, rng)
    return replace(crop, pixels=cheap_lens(recolour(pixels, rng, strength=1), rng))


def card_colour(pixels: Pixels) -> Floats:
    step = max(1, len(pixels) // 8)
    samples = np.sort(pixels[::step, ::step].reshape(-1, 3), axis=0)
    return np.asarray(samples[len(samples) // 2], np.float32)


def smooth_noise(side: int, grains: int, rng: Generator) -> Floats:
    return np.asarray(cv2.resize(rng.standard_normal((grains, grains), np.float32), (side, side)))


def _bytes(image: cv2.typing.MatLike) -> Pixels:
    return np.asarray(image if image.dtype == np.uint8 else image.clip(0, 255), np.uint8)
