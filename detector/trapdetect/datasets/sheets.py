"""Sheets of close-ups, for people to look through."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from trapdetect.boxes import Floats, centres, sides
from trapdetect.datasets.labels import LabelledPhoto
from trapdetect.images import Scale, resize
from trapdetect.lighting import Pixels

ACROSS = 12
_TILE, _CAPTION, _TITLE = 120, 20, 44  # px
_BOX_COLOUR = 200, 0, 200
_SCALE = Scale(4_000_000, 0)


@dataclass(frozen=True)
class Exhibit:
    photo: LabelledPhoto
    box: Floats
    caption: str


def close_up(pixels: Pixels, centre: Floats, span: float, side: int) -> Pixels:
    patch = cv2.getRectSubPix(pixels, (round(span),) * 2, (centre - 0.5).tolist())
    return resize(np.asarray(patch, np.uint8), (side, side))


def grid(tiles: Sequence[Pixels], across: int, blank: int = 255) -> Pixels:
    rows = math.ceil(len(tiles) / across)
    filled = [*tiles, *[np.full_like(tiles[0], blank)] * (rows * across - len(tiles))]
    return np.vstack([np.hstack(filled[at : at + across]) for at in range(0, len(filled), across)])


def draw_sheet(sections: Mapping[str, Sequence[Exhibit]], file: Path) -> None:
    """A titled block of close-ups for each section. Each photo is decoded once."""
    by_photo = defaultdict(list)
    for exhibits in sections.values():
        for exhibit in exhibits:
            by_photo[exhibit.photo].append(exhibit)
    tiles = {}
    for photo, exhibits in by_photo.items():
        frame = photo.load(_SCALE)
        for exhibit in exhibits:
            tiles[id(exhibit)] = _tile(frame.pixels, exhibit.box * (frame.zoom * 2), exhibit)
    blocks = []
    for title, exhibits in sections.items():
        blocks.append(_text(title if exhibits else f"{title}: none", ACROSS * _TILE, _TITLE))
        blocks += [grid([tiles[id(e)] for e in exhibits], ACROSS)] if exhibits else []
    kind = ".png" if file.suffix.lower() == ".png" else ".jpg"
    file.write_bytes(cv2.imencode(kind, np.vstack(blocks))[1].tobytes())


def _tile(pixels: Pixels, box: Floats, exhibit: Exhibit) -> Pixels:
    span = max(float(sides(box).max()) * 1.8, 32)
    picture = close_up(pixels, centres(box), span, _TILE)
    x, y = (sides(box) / span * _TILE / 2).round().astype(int).tolist()
    middle = _TILE // 2
    cv2.rectangle(picture, (middle - x, middle - y), (middle + x, middle + y), _BOX_COLOUR)
    picture[:, -2:] = 255
    captions = exhibit.photo.path.stem[-16:], exhibit.caption
    return np.vstack([picture, *(_text(line, _TILE, _CAPTION) for line in captions)])


def _text(text: str, width: int, height: int) -> Pixels:
    strip = np.full((height, width, 3), 255, np.uint8)
    legible = text.encode(errors="replace").decode()
    origin, size = (2, height * 3 // 4), height / 56
    cv2.putText(strip, legible, origin, cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA)
    return strip
