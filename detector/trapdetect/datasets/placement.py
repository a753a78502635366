"""Puts a file's boxes on the upright photo.

Labelling tools disagree on EXIF rotation, and photos get resized after labelling. Where the
boxes can be read in several ways, the reading that lands them on insects wins.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from trapdetect.boxes import Floats, areas, centres, sides
from trapdetect.choices import Exif
from trapdetect.datasets.entries import Entry
from trapdetect.datasets.orientation import Orientation
from trapdetect.images import Scale, load_frame
from trapdetect.lighting import even_out

_CLEARLY_BETTER = 1.6  # the ratio of contrasts that settles it
_GRAIN = 3  # grey levels; bare card has about this contrast
_LOOKED_AT = Scale(1_000_000, 0)


@dataclass(frozen=True, eq=False)
class Reading:
    boxes: Floats  # on the upright photo
    exif: Exif
    resized: bool = False


def readings(entry: Entry, orientation: Orientation, exif: Exif | None) -> list[Reading]:
    """The one way to read the boxes, or both if nothing tells whether they follow EXIF."""
    if orientation.tag == 1 or not entry.labels:
        exif = Exif.FOLLOW  # it makes no difference
    possible = [r for r in _every_reading(entry, orientation) if exif in (None, r.exif)]
    size = orientation.upright_size
    possible = [r for r in possible if inside(r.boxes, size).all()] or possible[:1]
    if len(possible) == 1 or not entry.labels:
        return possible[:1]

    contrasts = _contrasts(entry, possible)
    *_, second, best = np.argsort(contrasts)
    if contrasts[best] > _CLEARLY_BETTER * contrasts[second]:
        return [possible[best]]
    as_given = [reading for reading in possible if not reading.resized] or possible
    return [r for r in as_given if orientation.size_drawn_on(r.exif) == entry.size] or as_given


def inside(boxes: Floats, size: tuple[int, int]) -> NDArray[np.bool_]:
    """An insect on the edge may hang over it, but its box's centre is not far out."""
    slack = sides(boxes) / 4 + 1
    return np.asarray(((centres(boxes) > -slack) & (centres(boxes) < size + slack)).all(axis=1))


def _every_reading(entry: Entry, orientation: Orientation) -> list[Reading]:
    corners = np.array([label.box for label in entry.labels], float).reshape(-1, 2, 2)
    boxes = np.sort(corners, axis=1).reshape(-1, 4)
    found = []
    for exif in Exif:
        size = orientation.size_drawn_on(exif)
        zooms = [np.array(size) if entry.in_shares else np.ones(2)]
        if entry.size and entry.size != size:
            zoom = np.divide(size, entry.size)
            zooms += [zoom] if np.isclose(zoom[0], zoom[1], rtol=0.01) else []
        for resized, zoom in enumerate(zooms):
            scaled = boxes * np.tile(zoom, 2)
            upright = scaled if exif is Exif.FOLLOW else orientation.upright(scaled)
            found.append(Reading(upright, exif, bool(resized)))
    return found


def _contrasts(entry: Entry, possible: list[Reading]) -> list[float]:
    """For each reading, how much its boxes usually stand out from the card."""
    frame = load_frame(entry.photo, _LOOKED_AT)
    even = even_out(frame.pixels)
    card = np.median(even[::8, ::8], axis=(0, 1))
    marks = cv2.integral(cv2.absdiff(even, np.array([*card, 0])).max(axis=2))
    limits = np.array(even.shape[1::-1] * 2)
    contrasts = []
    for reading in possible:
        boxes = (reading.boxes * (frame.zoom * 2) + (0, 0, 1, 1)).astype(int).clip(0, limits)
        x1, y1, x2, y2 = boxes.T
        sums = marks[y2, x2] - marks[y1, x2] - marks[y2, x1] + marks[y1, x1]
        contrasts.append(_GRAIN + float(np.median(sums / areas(boxes).clip(1))))
    return contrasts
