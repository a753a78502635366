"""Stages scenes that the photos lack: real insects pasted on other cards, sheets and grids."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, areas, intersections
from trapdetect.datasets.cheap_camera import card_colour, smooth_noise
from trapdetect.datasets.cutouts import Cutout, Cutouts
from trapdetect.datasets.samples import Sample
from trapdetect.lighting import Pixels

_LONGEST = 0.95  # of the crop's side
_TRIES = 4  # to find room for an insect


@dataclass(frozen=True)
class Staging:
    most: int  # insects to paste on a crop
    zoom: tuple[float, float] = (0.85, 1.18)  # one is drawn for the whole scene
    variety: float = 0.1  # the spread of single insects' sizes, as a logarithm
    balance: float = 1.0  # see `Cutouts.draw`
    overlap: float = 0.05  # of a box, that may lie on another; in a heap it is much more
    disguised: float = 0.0  # the share of insects that are given another shade
    trimmed: float = 0.0  # the share that show only their trunk
    remains: int = 0  # the most loose legs and wings to strew
    strangers: int = 0  # the most; see `Cutouts.strangers`
    stains: int = 0  # the most; insects soil a sheet
    blank: bool = False  # on a drawn card, in place of the photo

    def stage(self, crop: Sample, cutouts: Cutouts, rng: Generator) -> Sample:
        if self.blank:
            crop = Sample(_blank(crop.pixels, rng), crop.boxes[:0], crop.class_ids[:0])
        for _ in range(rng.integers(self.stains + 1) if self.stains else 0):
            _stain(crop.pixels, rng)
        zoom = math.exp(rng.uniform(*np.log(self.zoom)))
        count = int(rng.integers(self.most // 2 if self.blank else 0, self.most + 1))
        strangers = cutouts.strangers(rng, int(rng.integers(self.strangers + 1)))
        for cutout in strangers + cutouts.draw(rng, count, self.balance):
            insect = cutout.trunk() if rng.random() < self.trimmed else cutout
            crop = self._paste(crop, insect, zoom * math.exp(rng.normal(0, self.variety)), rng)
        for cutout in cutouts.draw(rng, int(rng.integers(self.remains + 1)), self.balance):
            if cutout.trunk() is not cutout:
                self._paste(crop, cutout.remains(), zoom, rng)  # and its label is dropped
        return crop

    def _paste(self, crop: Sample, cutout: Cutout, zoom: float, rng: Generator) -> Sample:
        side = len(crop.pixels)
        zoom = min(zoom, _LONGEST * side / math.hypot(*cutout.pixels.shape[:2]))
        insect, box = _turned(cutout, zoom, rng)
        room = side - np.array(insect.shape[1::-1])
        for x, y in rng.integers(0, room + 1, (_TRIES, 2)):
            placed = box + np.array([x, y, x, y])
            smaller = np.minimum(areas(crop.boxes), areas(placed))
            if (intersections(placed, crop.boxes) <= self.overlap * smaller).all():
                under = crop.pixels[y : y + insect.shape[0], x : x + insect.shape[1]]
                disguise = rng.random() < self.disguised
                _blend(insect, cutout.card, under, rng if disguise else None)
                boxes = np.vstack([crop.boxes, placed.clip(0, side)])
                return replace(
                    crop, boxes=boxes, class_ids=np.append(crop.class_ids, cutout.class_id)
                )
        return crop


def _turned(cutout: Cutout, zoom: float, rng: Generator) -> tuple[Floats, Floats]:
    """Its pixels at any angle, mirrored or not, and its label among them."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), zoom)[:, :2]
    turn = turn * (rng.choice([-1, 1]) * rng.uniform(0.88, 1), rng.uniform(0.88, 1))
    size = np.array(cutout.pixels.shape[1::-1])
    extent = np.ceil(np.abs(turn) @ size).astype(int)
    shift = (extent - 1) / 2 - turn @ (size - 1) / 2
    pixels = cv2.warpAffine(cutout.pixels, np.column_stack([turn, shift]), extent.tolist())
    outline, slack = cutout.outline @ turn.T + extent / 2, cutout.slack * zoom
    box = np.concatenate([outline.min(axis=0) - slack, outline.max(axis=0) + slack])
    return pixels.astype(np.float32), box


def _blend(insect: Floats, old_card: Floats, under: Pixels, disguise: Generator | None) -> None:
    """What showed of the old card, through wings and around legs, takes the new one's colour."""
    colour, matte = insect[..., :3], insect[..., 3:] / 255
    card = card_colour(under)
    sheer = np.minimum(colour[..., 1:2] / max(old_card[1], 1), 1)
    colour = colour + (card - old_card) * sheer
    if disguise:
        shade = disguise.uniform(40, 185) + disguise.normal(0, (35, 8, 28))
        colour += (1 - sheer) * (shade - colour) * disguise.uniform(0.4, 1)
    under[:] = (under + (colour - under) * matte).clip(0, 255)


def _stain(pixels: Pixels, rng: Generator) -> None:
    side, mark = 48, np.zeros((48, 48), np.float32)
    axes = rng.integers(2, [16, 9]).tolist()
    cv2.ellipse(mark, (side // 2,) * 2, axes, rng.uniform(0, 180), 0, 360, 1, -1)
    mottled = mark * (1 + smooth_noise(side, int(rng.integers(6, 30)), rng) * rng.uniform(0, 0.8))
    soft = cv2.GaussianBlur(mottled, (0, 0), rng.uniform(0.7, 2.5)).clip(0, 1.5)
    x, y = rng.integers(0, len(pixels) - side, 2)
    under = pixels[y : y + side, x : x + side]
    under[:] = under * (
        1 - soft[..., None] * rng.uniform(0.08, 0.33) * rng.uniform([1, 0.8, 0.6], 1)
    )


def _blank(like: Pixels, rng: Generator) -> Pixels:
    """A card of the same colour, with only specks, fibres, smudges and at times a grid."""
    side = len(like)
    marks = np.zeros((side, side), np.uint8)
    for x, y in rng.integers(0, side, (rng.integers(0, 14), 2)).tolist():
        axes = (rng.integers(0, 4, 2) + rng.integers(0, 3)).tolist()
        cv2.ellipse(marks, (x, y), axes, rng.uniform(0, 180), 0, 360, rng.uniform(30, 230), -1)
    for _ in range(rng.poisson(0.7)):
        bends = rng.normal(0, rng.uniform(3, 14), (rng.integers(2, 7), 2)) + rng.normal(0, 7, 2)
        fibre = (rng.uniform(0, side, 2) + bends.cumsum(axis=0)).astype(np.int32)
        cv2.polylines(marks, [fibre], False, rng.uniform(50, 220), int(rng.integers(1, 4)))
    if rng.random() < 0.2:
        pitch, width = rng.integers(25, 200), rng.integers(1, 5)
        ruled = (np.arange(side) + rng.integers(pitch)) % pitch < width
        marks[ruled] = marks[:, ruled] = rng.integers(30, 200)
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 90), 1)
        marks = np.asarray(cv2.warpAffine(marks, turn, (side, side)), np.uint8)
    dirt = cv2.GaussianBlur(marks, (0, 0), rng.uniform(0.5, 1.5)) / np.float32(255)
    for grains, strength in (5, 0.04), (side // 12, 0.025), (side // 2, 0.025):
        dirt += smooth_noise(side, grains, rng) * np.float32(rng.uniform(0, strength))
    light = cv2.cvtColor(1 - dirt, cv2.COLOR_GRAY2BGR)
    return np.asarray(
        cv2.convertScaleAbs(cv2.transform(light, np.diag(card_colour(like)))), np.uint8
    )
