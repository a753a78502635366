"""Reduces the many boxes that a network draws around one insect to one."""

import numpy as np

from trapdetect.boxes import first_in_each_cell, iou, overlapping_pairs
from trapdetect.detections import Detections

_SAME_INSECT_IOU = 0.4
_SAME_CENTRE = 4  # px


def suppress(found: Detections) -> Detections:
    """Keep the best box of each insect, best first, whatever classes its boxes name.

    Counted boxes outrank all others, so that listing weak ones cannot change a count.
    """
    found = found[np.lexsort((-found.scores, ~found.counted))]
    found = found[first_in_each_cell(found.boxes, _SAME_CENTRE)]  # most doubles, and cheaply
    better, worse = overlapping_pairs(found.boxes, found.boxes)
    rivals = (better < worse) & (iou(found.boxes[better], found.boxes[worse]) > _SAME_INSECT_IOU)
    kept = [True] * len(found)
    for winner, loser in zip(better[rivals].tolist(), worse[rivals].tolist(), strict=True):
        if kept[winner]:
            kept[loser] = False
    return found[np.flatnonzero(kept)]
