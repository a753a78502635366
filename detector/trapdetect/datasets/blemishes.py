"""What else lands on a trap: ink, print, dew, glare, sun, stains and dirt."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.datasets.paint import as_bytes, card_colour, mixed, shaded, smooth_noise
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
    inked = as_bytes(cv2.transform(crop, np.diag(tint)))
    return mixed(crop, inked, (cover * streaks).clip(0, 1))


def stamp(crop: Pixels, rng: Generator) -> Pixels:
    """Add a line or two of small, outlined print: cameras date their photos."""
    stamped, (x, y) = crop.copy(), rng.integers(0, len(crop), 2).tolist()
    size, letters = rng.uniform(0.3, 1), rng.integers(5, 20)
    outline, ink = rng.permutation([rng.uniform(0, 60), rng.uniform(PAPER, 255)]).tolist()
    font = cv2.FONT_HERSHEY_SIMPLEX
    for line in range(rng.integers(1, 3)):
        text, top = "".join(rng.choice(_WRITING, letters)), y + round(line * 28 * size)
        for right, down in np.ndindex(3, 3):
            cv2.putText(stamped, text, (x + right, top + down), font, size, (outline,) * 3)
        cv2.putText(stamped, text, (x + 1, top + 1), font, size, (ink,) * 3)
    return stamped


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
    return as_bytes(cv2.addWeighted(crop, 1 - share, wet, share, 0))


def glare(crop: Pixels, rng: Generator) -> Pixels:
    """Add a patch of ragged highlights, as a lamp leaves on wet glue."""
    side = len(crop)
    streaks = cv2.resize(
        rng.standard_normal(side // rng.integers(3, 20, 2), np.float32), (side, side)
    )
    ripples = streaks + smooth_noise(side, side // 4, rng) * rng.uniform(0, 0.6)
    shine = (0.7 * smooth_noise(side, 4, rng) + 0.5 * ripples - 1) * rng.uniform(1, 3)
    cover = cv2.GaussianBlur(shine.clip(0, rng.uniform(0.3, 0.8)), (0, 0), 1)
    return mixed(crop, np.full_like(crop, 245), cover)


def sunlight(crop: Pixels, rng: Generator) -> Pixels:
    """Add a patch that the sun burns out: it loses its colour, and what lies there gleams."""
    field = smooth_noise(len(crop), int(rng.integers(2, 5)), rng) * rng.uniform(1, 4) + 1
    sun, (shadow, flanks) = field.clip(0, 1), _low_sun(crop, rng)
    burnt = cv2.cvtColor(cv2.extractChannel(crop, 1), cv2.COLOR_GRAY2BGR)
    burnt = as_bytes(cv2.transform(burnt, np.diag(rng.uniform((0.8, 0.95, 0.95), 1.1))))
    gleam = np.full_like(crop, (255, *rng.uniform(PAPER, 255, 2)))
    lit = mixed(burnt, gleam, (flanks * rng.uniform(0, 2.5)).clip(0, 1))
    halo = (1 - np.abs(field + 0.5)).clip(0) * rng.uniform(0, 0.25)
    shade = halo + sun * shadow * rng.uniform(0.05, 0.25)
    return shaded(mixed(crop, lit, sun * (1 - shadow)), shade)


def _low_sun(crop: Pixels, rng: Generator) -> tuple[Floats, Floats]:
    """Where dark things keep it off the card, and which of their flanks catch it."""
    solid = (crop[::2, ::2, 1] < 0.7 * card_colour(crop)[1]).astype(np.float32)
    streak = np.zeros((41, 41), np.float32)
    cv2.line(streak, (20, 20), rng.integers(0, 41, 2).tolist(), 1)
    covered = cv2.filter2D(solid, -1, streak / streak.sum() * rng.uniform(2, 6)).clip(0, 1)
    facets = (0.6 + 0.6 * smooth_noise(len(solid), len(solid) // 3, rng)).clip(0, 1)
    shadow, flanks = covered * (1 - solid), solid * (1 - covered) * facets
    size = crop.shape[:2]
    return np.asarray(cv2.resize(shadow, size)), np.asarray(cv2.resize(flanks, size))


def stain(pixels: Pixels, rng: Generator) -> None:
    """Add a faint, mottled mark, in place."""
    side, mark = 48, np.zeros((48, 48), np.float32)
    axes = rng.integers(2, [16, 9]).tolist()
    cv2.ellipse(mark, (side // 2,) * 2, axes, rng.uniform(0, 180), 0, 360, 1, -1)
    mottled = mark * (1 + smooth_noise(side, int(rng.integers(6, 30)), rng) * rng.uniform(0, 0.8))
    soft = cv2.GaussianBlur(mottled, (0, 0), rng.uniform(0.7, 2.5)).clip(0, 1.5)
    x, y = rng.integers(0, len(pixels) - side, 2)
    under = pixels[y : y + side, x : x + side]
    under[:] = under * (
        1 - soft[..., None] * rng.uniform(0.08, 0.42) * rng.uniform([1, 0.8, 0.6], 1)
    )


def blank_card(like: Pixels, rng: Generator, ruled: float) -> Pixels:
    """A card of the same colour, with only specks, fibres, smudges and, by that chance, a grid."""
    side = len(like)
    marks = np.zeros((side, side), np.uint8)
    for x, y in rng.integers(0, side, (rng.integers(0, 14), 2)).tolist():
        axes = (rng.integers(0, 4, 2) + rng.integers(0, 3)).tolist()
        cv2.ellipse(marks, (x, y), axes, rng.uniform(0, 180), 0, 360, rng.uniform(30, 230), -1)
    for _ in range(rng.poisson(0.7)):
        bends = rng.normal(0, rng.uniform(3, 14), (rng.integers(2, 7), 2)) + rng.normal(0, 7, 2)
        fibre = (rng.uniform(0, side, 2) + bends.cumsum(axis=0)).astype(np.int32)
        cv2.polylines(marks, [fibre], False, rng.uniform(50, 220), int(rng.integers(1, 4)))
    if rng.random() < ruled:
        pitch, width = rng.integers(25, 200), rng.integers(1, 6)
        lines = (np.arange(side) + rng.integers(pitch)) % pitch < width
        marks[lines] = marks[:, lines] = rng.integers(30, 240)
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 90), 1)
        marks = np.asarray(cv2.warpAffine(marks, turn, (side, side)), np.uint8)
    dirt = cv2.GaussianBlur(marks, (0, 0), rng.uniform(0.5, 1.5)) / np.float32(255)
    for grains, strength in (5, 0.04), (side // 12, 0.025), (side // 2, 0.025):
        dirt += smooth_noise(side, grains, rng) * np.float32(rng.uniform(0, strength))
    colour = card_colour(like)
    if colour.max() < 0.8 * PAPER:  # the crop missed the card
        colour[:] = PAPER
    return shaded(np.full_like(like, colour), dirt)
