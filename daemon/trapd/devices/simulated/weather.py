"""What a day in a field does to a photo."""

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.lighting import Pixels


def relight(picture: Pixels, rng: Generator) -> Pixels:
    """Another brightness and colour, falling unevenly, and the sensor's noise."""
    size = picture.shape[1::-1]
    light = rng.uniform(0.55, 1.05) * rng.uniform(0.9, 1.08, 3) * rng.uniform(0.85, 1.05, (3, 3, 1))
    field = cv2.resize((light * 200).astype(np.uint8), size)
    lit = cv2.multiply(picture, field, scale=1 / 200)
    patch = rng.normal(0, 2.5, (251, 257, 3)).round().astype(np.int8)
    noise = cv2.copyMakeBorder(patch, 0, size[1], 0, size[0], cv2.BORDER_WRAP)
    return np.asarray(cv2.add(lit, noise[: size[1], : size[0]], dtype=cv2.CV_8U), np.uint8)


def move(picture: Pixels, x: float, y: float, degrees: float = 0) -> Pixels:
    height, width = picture.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    motion[:, 2] += np.array([x, y])
    moved = cv2.warpAffine(picture, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.uint8)


def shake(picture: Pixels, rng: Generator) -> Pixels:
    return move(picture, rng.normal(0, 5), rng.normal(0, 5), rng.normal(0, 0.3))


def fog(picture: Pixels, density: float = 0.8) -> Pixels:
    soft = cv2.GaussianBlur(picture, (0, 0), 3 * density)
    return np.asarray(cv2.addWeighted(soft, 1 - density, soft, 0, 200 * density), np.uint8)
