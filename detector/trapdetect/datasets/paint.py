"""Small tools for drawing on training crops."""

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.lighting import Pixels


def card_colour(pixels: Pixels) -> Floats:
    step = max(1, len(pixels) // 8)
    samples = np.sort(pixels[::step, ::step].reshape(-1, 3), axis=0)
    return np.asarray(samples[len(samples) // 2], np.float32)


def smooth_noise(side: int, grains: int, rng: Generator) -> Floats:
    """With a mean of 0, and a spread of 1 at each of `grains` points across."""
    points = (rng.random((grains, grains), np.float32) - 0.5) * 12**0.5
    return np.asarray(cv2.resize(points, (side, side)))


def towards(angle: float) -> Floats:
    """An angle of 0 is down the picture, towards a drawn insect's tail."""
    return np.array([np.sin(angle), np.cos(angle)])


def oval(start: Floats, angle: float, length: float, width: float) -> cv2.typing.RotatedRect:
    """For `cv2.ellipse`, hinged at one end."""
    return (start + towards(angle) * length / 2).tolist(), (width, length), -np.degrees(angle)


def mixed(under: Pixels, over: Pixels, cover: Floats) -> Pixels:
    """`cover` is the share of `over` in each pixel."""
    return as_bytes(cv2.blendLinear(under, over, 1 - cover, cover))


def shaded(pixels: Pixels, shade: Floats) -> Pixels:
    """`shade` is the share of each pixel's light that is lost."""
    light = cv2.cvtColor(cv2.convertScaleAbs(1 - shade.clip(max=1), alpha=200), cv2.COLOR_GRAY2BGR)
    return as_bytes(cv2.multiply(pixels, light, scale=1 / 200))


def as_bytes(image: cv2.typing.MatLike) -> Pixels:
    return np.asarray(image if image.dtype == np.uint8 else image.clip(0, 255), np.uint8)
