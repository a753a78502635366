"""Fits labels to what a picture shows of each insect.

The card sets' labels often cut off legs and wings, which a close view shows plainly, and they
enclose sheer wings, which a soft lens loses.
"""

from dataclasses import replace

import cv2
import numpy as np

from trapdetect.boxes import Floats, grown, lengths
from trapdetect.datasets.paint import card_colour
from trapdetect.datasets.samples import Sample

_VISIBLE = 17  # levels darker than the card
_MARGIN = 4.5  # px
_REACH = 0.15  # of a label's length: how far beyond it an insect is followed
_TRUST = 0.7  # an insect that touches dirt seems larger than it is, so the label keeps a say


def boxed_as_seen(crop: Sample) -> Sample:
    dark = (crop.pixels[..., 1] < card_colour(crop.pixels)[1] - _VISIBLE).astype(np.uint8)
    fitted = np.reshape([_extent(dark, box) for box in crop.boxes], (-1, 4))
    boxes = crop.boxes + (grown(fitted, _MARGIN) - crop.boxes) * _TRUST
    return replace(crop, boxes=boxes.clip(0, len(dark)))


def _extent(dark: cv2.typing.MatLike, box: Floats) -> Floats:
    """Of the marks that reach the middle of the box; the box itself, for a pale insect."""
    around = grown(box, _REACH * lengths(box))
    x1, y1, x2, y2 = around.round().clip(0, len(dark)).astype(int)
    if x1 == x2 or y1 == y2:
        return box
    marks = cv2.connectedComponents(dark[y1:y2, x1:x2])[1]
    down, across = (slice(side // 3, side - side // 3) for side in marks.shape)
    middle = marks[down, across]
    x, y, width, height = cv2.boundingRect(np.isin(marks, middle[middle > 0]).astype(np.uint8))
    if max(width, height) < lengths(box) / 3:
        return box
    return np.array([x1 + x, y1 + y, x1 + x + width, y1 + y + height])
