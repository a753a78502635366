"""Simulated cards with a known catch."""

import cv2
import numpy as np

from trapd.devices.jpeg import encode
from trapd.devices.simulated.drawing import WHITE, YELLOW, Insect, draw


def flies(count, seed=0, **looks):
    """Well apart. A longer list with the same seed begins with the shorter one."""
    rng = np.random.default_rng(seed)
    spots = rng.permutation(np.mgrid[260:1850:150, 260:1350:150].reshape(2, -1).T)
    length = looks.pop("length", 55)
    return [
        Insect(seed * 100 + n, *spot + rng.uniform(-35, 35, 2), length, rng.uniform(0, 7), **looks)
        for n, spot in enumerate(spots[:count])
    ]


def only_flies(count):
    """What the default model makes of so many simulated flies."""
    return {"macrolophus": 0, "nesidiocoris": 0, "other_insect": count, "whitefly": 0}


def moths(count, seed=0):
    return flies(count, seed, moth=True, length=95)


def card(insects):
    return draw(insects, YELLOW)


def sheet(insects):
    return draw(insects, WHITE)


def jpeg(count, seed=0):
    return encode(card(flies(count, seed)))


def with_leaf(picture, share):
    covered = picture.copy()
    height, width = picture.shape[:2]
    cv2.rectangle(covered, (0, 0), (int(width * share), height), (35, 90, 40), cv2.FILLED)
    return cv2.GaussianBlur(covered, (3, 3), 0.5)
