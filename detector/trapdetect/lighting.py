"""Evens out the light, so that the network sees much the same card from every camera."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

PAPER = 200  # the level of bare card afterwards; above it is room for whiteflies and glare
WEAK_CHANNEL_FLOOR = 0.8  # a yellow card has almost no blue, and dividing by that gives noise
_SAMPLE_STEP = 16  # px between the samples of the background
_WINDOW = 15  # samples; wider than nearly any insect
_DARKEST_SHARE = 2e-4
_MAX_STRETCH = 2.5  # a clean card has nothing dark, and its grain must not become insects


def even_out(pixels: Pixels) -> Pixels:
    """Divide a BGR image by its local background, then stretch its darkest marks to black."""
    height, width = pixels.shape[:2]
    samples = cv2.medianBlur(pixels[::_SAMPLE_STEP, ::_SAMPLE_STEP], _WINDOW)
    samples = cv2.dilate(samples, np.ones((3, 3)))  # or a card's edge by a dark frame burns out
    floor = np.maximum(samples.max(axis=2, keepdims=True) * WEAK_CHANNEL_FLOOR, 8)
    even = cv2.resize(np.maximum(samples, floor.astype(np.uint8)), (width, height))
    cv2.divide(pixels, even, dst=even, scale=PAPER)

    levels = np.bincount(even[::4, ::4, 1].ravel()).cumsum()
    darkest = int(np.searchsorted(levels, levels[-1] * _DARKEST_SHARE))
    stretch = PAPER / max(PAPER - darkest, PAPER / _MAX_STRETCH)
    if stretch > 1:
        cv2.addWeighted(even, stretch, even, 0, PAPER * (1 - stretch), dst=even)
    return np.asarray(even, np.uint8)
