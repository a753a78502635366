"""Draws cards, sheets and insects."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from trapdetect.boxes import Floats
from trapdetect.lighting import Pixels

WIDTH, HEIGHT = 2048, 1536
YELLOW, WHITE = (25, 200, 225), (222, 222, 220)


@dataclass(frozen=True)
class Insect:
    number: int
    x: float
    y: float
    length: float  # px, legs and wings included
    heading: float  # radians
    moth: bool = False

    @property
    def box(self) -> Floats:
        half = self.length / 2
        return np.array([self.x - half, self.y - half, self.x + half, self.y + half], np.float32)

    def place(self, *points: tuple[float, float]) -> list[tuple[int, int]]:
        """From lengths ahead and to the side, to pixels."""
        cos, sin = np.cos(self.heading) * self.length, np.sin(self.heading) * self.length
        return [
            (round(self.x + a * cos - s * sin), round(self.y + a * sin + s * cos))
            for a, s in points
        ]


def draw(
    insects: Iterable[Insect], colour: tuple[int, int, int], size: tuple[int, int] = (WIDTH, HEIGHT)
) -> Pixels:
    width, height = size
    picture = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(picture, (0, 0), size, colour, cv2.FILLED)
    if colour == YELLOW:  # every card has the same printed grid
        picture[200::400] = picture[201::400] = picture[:, 200::400] = picture[:, 201::400] = (
            20,
            150,
            165,
        )
    for insect in insects:
        (_draw_moth if insect.moth else _draw_fly)(picture, insect, colour)
    return np.asarray(cv2.GaussianBlur(picture, (3, 3), 0.7), np.uint8)


def _draw_fly(picture: Pixels, fly: Insect, card: tuple[int, int, int]) -> None:
    rng = np.random.default_rng(fly.number)
    dark = (rng.uniform(0.6, 1.6) * np.array([12, 22, 30])).tolist()
    for side in -1, 1:
        spread = side * rng.uniform(0.3, 1.1)
        at = 0.08 - 0.26 * np.cos(spread), 0.26 * np.sin(spread)
        _oval(picture, fly, at, (0.26, 0.1), (np.array(card) * 0.66).tolist(), -spread)
        for reach in 0.3, 0.02, -0.28:
            knee, foot = rng.normal([[reach * 0.7, 0.24], [reach * 1.3, 0.42]], 0.05) * (1, side)
            leg = np.array(fly.place((0.08, 0), tuple(knee), tuple(foot)))
            cv2.polylines(picture, [leg], False, dark, max(1, round(fly.length / 45)), cv2.LINE_AA)
    _oval(picture, fly, (-0.13, 0), (0.2, 0.085), dark)
    _oval(picture, fly, (0.11, 0), (0.13, 0.11), dark)
    _oval(picture, fly, (0.28, 0), (0.06, 0.08), dark)


def _draw_moth(picture: Pixels, moth: Insect, _: tuple[int, int, int]) -> None:
    rng = np.random.default_rng(moth.number)
    brown = rng.uniform(0.7, 1.3) * np.array([50, 85, 125])
    span = rng.uniform(0.25, 0.42)
    wings = moth.place(
        (0.42, 0), (0.3, 0.13), (-0.36, span), (-0.44, 0), (-0.36, -span), (0.3, -0.13)
    )
    cv2.fillPoly(picture, [np.array(wings)], brown.tolist(), cv2.LINE_AA)
    for ahead, aside in rng.uniform((-0.3, 0.03), (0, 0.18), (4, 2)):
        for side in -1, 1:
            _oval(picture, moth, (ahead, side * aside), (0.03, 0.05), (brown * 0.7).tolist())
    _oval(picture, moth, (0.28, 0), (0.17, 0.09), (brown * 0.6).tolist())


def _oval(
    picture: Pixels,
    insect: Insect,
    at: tuple[float, float],
    radii: tuple[float, float],
    colour: list[float],
    turn: float = 0,
) -> None:
    axes = [max(1, round(radius * insect.length)) for radius in radii]
    angle = np.degrees(insect.heading + turn)
    cv2.ellipse(picture, insect.place(at)[0], axes, angle, 0, 360, colour, cv2.FILLED, cv2.LINE_AA)
