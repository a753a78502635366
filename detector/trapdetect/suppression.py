"""Reduces the many boxes that a network draws around one insect to one."""

import numpy as np

from trapdetect.boxes import Indices, first_in_each_cell, iou, overlapping_pairs
from trapdetect.detections import Detections

_SAME_INSECT_IOU = 0.4
_SAME_CENTRE = 4  # px


def suppress(found: Detections) -> Detections:
    return found[survivors(found)]


def survivors(found: Detections) -> Indices:
    """The rows of the best box of each insect, best first, whatever classes its boxes name.

    Counted boxes outrank all others, so that listing weak ones cannot change a count.
    """
    rows = np.lexsort((-found.scores, ~found.counted))
    rows = rows[first_in_each_cell(found.boxes[rows], _SAME_CENTRE)]  # most doubles, and cheaply
    boxes = found.boxes[rows]
    better, worse = overlapping_pairs(boxes, boxes)
    rivals = (better < worse) & (iou(boxes[better], boxes[worse]) > _SAME_INSECT_IOU)
    kept = [True] * len(rows)
    for winner, loser in zip(better[rivals].tolist(), worse[rivals].tolist(), strict=True):
        if kept[winner]:
            kept[loser] = False
    return rows[np.flatnonzero(kept)]
