"""Makes a crop of an evenly lit card look like one from a cheap camera in a field."""

import string

import cv2
import numpy as np
from numpy.random import Generator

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
    streaks = _smooth_noise(side, 32, rng) * 0.07 + rng.uniform(0.7, 1)
    tint = rng.uniform(0, 0.8, 3) * (rng.random() < 0.3)
    return _bytes(crop * (1 - (cover * streaks)[..., None] * (1 - tint).astype(np.float32)))


def dew(crop: Pixels, rng: Generator) -> Pixels:
    """Add pale droplets with a darker rim."""
    wet = crop.copy()
    largest = rng.integers(5, 18)
    for x, y in rng.integers(0, crop.shape[0], (rng.integers(5, 60), 2)).tolist():
        axes, angle = rng.integers(2, largest, 2).tolist(), rng.uniform(0, 180)
        cv2.ellipse(wet, (x + 1, y + 1), axes, angle, 0, 360, (40, 130, 130), 2)
        cv2.ellipse(wet, (x, y), axes, angle, 0, 360, (230, 225, 205), -1)
    share = rng.uniform(0.15, 0.5)
    return _bytes(cv2.addWeighted(crop, 1 - share, wet, share, 0))


def recolour(crop: Pixels, rng: Generator, strength: float) -> Pixels:
    """Vary what evening out leaves behind: contrast, saturation and a colour cast."""
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * (1 - rng.uniform(-0.15, 0.6) * strength)
    contrast = 1 + rng.uniform(-0.45, 0.25) * strength
    card = np.array([0, PAPER, PAPER])
    shifted = card + rng.uniform([-20, -12, -40], [130, 12, 12]) * strength
    matrix = mix * contrast
    matrix[:, 1] += (shifted - card) / PAPER * rng.uniform(0.6, 1)  # tint the card, not the black
    return _bytes(cv2.transform(crop, np.column_stack([matrix, shifted - matrix @ card])))


def cheap_lens(crop: Pixels, rng: Generator) -> Pixels:
    """Blur, then add the blotchy noise of a small sensor."""
    side = crop.shape[0]
    blurred = cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.6, 2.8))
    noise = _smooth_noise(side, side // int(rng.integers(1, 5)), rng) * rng.uniform(0, 7)
    return _bytes(blurred + noise[..., None])


def imitate(crop: Pixels, rng: Generator) -> Pixels:
    if rng.random() < 0.1:
        crop = scribble(crop, rng)
    if rng.random() >= 0.35:
        return recolour(crop, rng, strength=0.3)
    if rng.random() < 0.3:
        crop = dew(crop, rng)
    return cheap_lens(recolour(crop, rng, strength=1), rng)


def _smooth_noise(side: int, grains: int, rng: Generator) -> cv2.typing.MatLike:
    return cv2.resize(rng.standard_normal((grains, grains), np.float32), (side, side))


def _bytes(image: cv2.typing.MatLike) -> Pixels:
    return np.asarray(image if image.dtype == np.uint8 else image.clip(0, 255), np.uint8)
