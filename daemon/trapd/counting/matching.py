"""Pairs the insects that are remembered with those in a new photo."""

import lap
import numpy as np
from numpy.typing import NDArray

from trapd.counting.individuals import Individuals
from trapdetect.boxes import Floats, Indices, centres, iou, lengths, overlapping_pairs
from trapdetect.detections import Detections

Pairs = tuple[Indices, Indices]

_COUNTED_FIRST = 0.2  # worth this much overlap, so that a weak double cannot steal a match


def match_in_place(known: Individuals, found: Detections, min_iou: float) -> Pairs:
    """Best overlaps first. Things that stay put need nothing cleverer, and this is near linear."""
    rows, columns = overlapping_pairs(known.boxes, found.boxes)
    overlap = iou(known.boxes[rows], found.boxes[columns])
    merit = overlap + _COUNTED_FIRST * known.counted[rows] + _COUNTED_FIRST * found.counted[columns]
    order = np.argsort(-merit, kind="stable")
    order = order[overlap[order] >= min_iou]

    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return np.array(list(pairs), np.intp), np.array(list(pairs.values()), np.intp)


def match_moved(before: Floats, after: Floats, reach: float, size_change: float) -> Pairs:
    """Nearest pairs of like size, no further apart than `reach` of their own lengths."""
    way = distances(before, after) / lengths(before)[:, None] / reach
    return assign(np.where(size_differences(before, after) < size_change, way, np.inf), limit=1)


def assign(costs: NDArray[np.floating], limit: float) -> Pairs:
    """The cheapest pairing in which no pair costs more than `limit`."""
    worthwhile = costs < limit
    rows, columns = np.flatnonzero(worthwhile.any(axis=1)), np.flatnonzero(worthwhile.any(axis=0))
    if not len(rows):
        return rows, columns
    gains = np.minimum(costs[np.ix_(rows, columns)] - limit, 0).astype(np.float64)
    _, chosen, _ = lap.lapjv(gains, extend_cost=True)
    paired = (chosen >= 0) & (gains[np.arange(len(rows)), chosen] < 0)
    return rows[paired], columns[chosen[paired]]


def distances(a: Floats, b: Floats) -> Floats:
    """Between the centres of every box in `a` and every box in `b`."""
    return np.asarray(np.linalg.norm(centres(a)[:, None] - centres(b), axis=2), np.float32)


def size_differences(a: Floats, b: Floats) -> Floats:
    """The logarithm of the ratio of sizes, for every pair."""
    return np.abs(np.log(lengths(a)[:, None] / lengths(b)))


def others(count: int, rows: Indices) -> Indices:
    return np.setdiff1d(np.arange(count), rows)
