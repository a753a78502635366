"""Stages scenes that the photos lack: insects pasted on other cards, sheets and grids."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from trapdetect.boxes import Floats, Indices, areas, intersections
from trapdetect.datasets.blemishes import blank_card, stain
from trapdetect.datasets.cutouts import Cutout
from trapdetect.datasets.paint import as_bytes, card_colour, mixed
from trapdetect.datasets.samples import Sample
from trapdetect.datasets.stock import Cast, Stock
from trapdetect.lighting import Pixels

_LONGEST = 0.95  # of the crop's side
_TRIES = 4  # to find room for an insect
_MOST_ENLARGED = 2.5


@dataclass(frozen=True)
class Staging:
    most: int  # insects to paste on a crop
    cast: Cast = field(default_factory=Cast)
    balance: float = 1.0  # see `Stock.draw`
    zoom: tuple[float, float] = (0.85, 1.18)  # one is drawn for the whole scene
    variety: float = 0.1  # the spread of single insects' sizes, as a logarithm
    lengths: tuple[float, float] = (16, 48)  # px before the zoom, for...
    resized: float = 0.0  # ...this share of the insects, and all simulated ones
    squeeze: float = 0.88  # an insect is narrowed at most to this, as wings fold
    overlap: float = 0.05  # of a box, that may lie on another; in a heap it is much more
    disguised: float = 0.0  # the share of insects that are given another shade
    depth: float = 0.0  # the spread of their darkness, as a logarithm
    trimmed: float = 0.0  # the share that show only their trunk
    legless_boxes: bool = False  # the set's labels leave legs out, so borrowed ones must too
    litter: int = 0  # the most pieces to strew
    stains: int = 0  # the most; insects soil a sheet
    blank: bool = False  # on a drawn card, in place of the photo...
    ruled: float = 0.2  # ...which by this chance has a grid

    def stage(self, crop: Sample, stock: Stock, rng: Generator) -> Sample:
        if self.blank:
            card = blank_card(crop.pixels, rng, self.ruled)
            crop = Sample(card, crop.boxes[:0], crop.class_ids[:0])
        for _ in range(rng.integers(self.stains + 1)):
            stain(crop.pixels, rng)
        colour, zoom = card_colour(crop.pixels), _log_uniform(self.zoom, rng)
        count = int(rng.integers(self.most // 2 if self.blank else 0, self.most + 1))
        for cutout in stock.draw(rng, count, self.cast, self.balance):
            insect = cutout.trunk if rng.random() < self.trimmed else cutout
            if self.legless_boxes and cutout.borrowed:
                insect = (cutout.trunk if rng.random() < 0.5 else cutout).boxed_without_legs()
            crop = self._paste(crop, colour, insect, zoom * self._own_zoom(insect, rng), rng)
        for piece in stock.litter(rng, int(rng.integers(self.litter + 1))):
            own_zoom = self._own_zoom(piece, rng) if piece.simulated else 1
            self._paste(crop, colour, piece, zoom * own_zoom, rng)  # and its label is dropped
        return crop

    def _own_zoom(self, insect: Cutout, rng: Generator) -> float:
        if insect.simulated or rng.random() < self.resized:
            return min(_log_uniform(self.lengths, rng) / insect.length, _MOST_ENLARGED)
        return math.exp(rng.normal(0, self.variety))

    def _paste(
        self, crop: Sample, card: Floats, cutout: Cutout, zoom: float, rng: Generator
    ) -> Sample:
        side = len(crop.pixels)
        zoom = min(zoom, _LONGEST * side / math.hypot(*cutout.pixels.shape[:2]))
        turn, extent, box = _pose(cutout, zoom, self.squeeze, rng)
        corners = rng.integers(0, side - extent + 1, (_TRIES, 2))
        places = box + np.tile(corners, 2)
        smaller = np.minimum(areas(crop.boxes), areas(box))
        free = (intersections(places[:, None], crop.boxes) <= self.overlap * smaller).all(axis=1)
        if not free.any():
            return crop
        (x, y), placed = corners[free.argmax()], places[free.argmax()].clip(0, side)
        pixels = _on_card(cutout, card, rng if rng.random() < self.disguised else None)
        if self.depth:
            pixels = _deepened(pixels, card, np.exp(rng.normal(0.3 * self.depth, self.depth)), rng)
        if zoom < 0.7:  # or it would alias
            pixels = as_bytes(cv2.GaussianBlur(pixels, (0, 0), 0.4 / zoom))
        insect = cv2.warpAffine(
            pixels,
            turn,
            extent.tolist(),
            borderMode=cv2.BORDER_CONSTANT,
            borderValue=(*card.tolist(), 0),
        )
        under = crop.pixels[y : y + extent[1], x : x + extent[0]]
        colours = as_bytes(cv2.cvtColor(insect, cv2.COLOR_BGRA2BGR))
        under[:] = mixed(under, colours, insect[..., 3] / np.float32(255))
        class_ids = np.append(crop.class_ids, cutout.class_id)
        return replace(crop, boxes=np.vstack([crop.boxes, placed]), class_ids=class_ids)


def _log_uniform(bounds: tuple[float, float], rng: Generator) -> float:
    return math.exp(rng.uniform(math.log(bounds[0]), math.log(bounds[1])))


def _pose(
    cutout: Cutout, zoom: float, squeeze: float, rng: Generator
) -> tuple[Floats, Indices, Floats]:
    """At any angle, mirrored or not: the map of its pixels, their extent, and its label there."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), zoom)[:, :2]
    turn = turn * (rng.uniform(squeeze, 1, 2) * (2 * int(rng.integers(2)) - 1, 1))
    size = np.array(cutout.pixels.shape[1::-1])
    extent = np.ceil(np.abs(turn) @ size).astype(int)
    shift = (extent - 1) / 2 - turn @ (size - 1) / 2
    outline, slack = cutout.outline @ turn.T + extent / 2, cutout.slack * zoom
    box = np.concatenate([outline.min(axis=0) - slack, outline.max(axis=0) + slack])
    return np.column_stack([turn, shift]), extent, box


def _deepened(pixels: Pixels, card: Floats, depth: float, rng: Generator) -> Pixels:
    """Darker or paler, and tinted, with its pattern kept: or whatever is dark is no moth."""
    gamma, levels = depth * np.exp(rng.normal(0, 0.12, 3)), np.arange(256)[:, None]
    bent = np.where(levels < card, card * (levels / card.clip(1)) ** gamma, levels)
    return as_bytes(cv2.LUT(pixels, as_bytes(np.hstack([bent, levels]))[None]))


def _on_card(cutout: Cutout, card: Floats, disguise: Generator | None) -> Pixels:
    """What showed of the old card, through wings and around legs, takes the new one's colour."""
    if cutout.simulated:
        return cutout.pixels
    colour, matte = np.split(cutout.pixels.astype(float), [3], axis=2)
    sheer = np.minimum(colour[..., 1:2] / max(cutout.card[1], 1), 1)
    colour = colour + (card - cutout.card) * sheer
    if disguise:
        shade = disguise.uniform(40, 185) + disguise.normal(0, (35, 8, 28))
        colour += (1 - sheer) * (shade - colour) * disguise.uniform(0.4, 1)
    return as_bytes(np.dstack([colour, matte]))
