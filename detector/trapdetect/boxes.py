"""Geometry of `[x1, y1, x2, y2]` boxes, one to a row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sides(boxes: Floats) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Floats) -> Floats:
    extent = sides(boxes)
    return extent[..., 0] * extent[..., 1]


def lengths(boxes: Floats) -> Floats:
    """The side of a square of the same area: one number for an insect's size."""
    return np.sqrt(areas(boxes))


def intersections(a: Floats, b: Floats) -> Floats:
    """Shared area, row by row. Broadcast with `a[:, None]` for every pair."""
    low, high = np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])
    return areas(np.concatenate([low, np.maximum(high, low)], axis=-1))


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, broadcast like `intersections`."""
    shared = intersections(a, b)
    ratio: Floats = shared / np.maximum(areas(a) + areas(b) - shared, 1e-6)
    return ratio


def overlapping_pairs(a: Floats, b: Floats) -> tuple[Indices, Indices]:
    """Row numbers of the boxes in `a` and `b` that overlap, in time near linear in their number."""
    if not len(a) or not len(b):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    cell = max(2 * float(np.median(sides(np.concatenate([a, b])))), 1.0)
    rows_a, cells_a = _grid_cells(a, cell)
    rows_b, cells_b = _grid_cells(b, cell)
    order = np.argsort(cells_b)
    first = np.searchsorted(cells_b[order], cells_a, "left")
    last = np.searchsorted(cells_b[order], cells_a, "right")
    entry, offset = _ranges(last - first)
    i, j = np.divmod(
        np.unique(rows_a[entry] * len(b) + rows_b[order[first[entry] + offset]]), len(b)
    )
    overlap = intersections(a[i], b[j]) > 0
    return i[overlap], j[overlap]


def _grid_cells(boxes: Floats, cell: float) -> tuple[Indices, NDArray[np.int64]]:
    """One entry for each grid cell that each box touches: the box's row and the cell's key."""
    x1, y1, x2, y2 = np.floor(boxes / cell).astype(np.int64).T
    across = x2 - x1 + 1
    row, offset = _ranges(across * (y2 - y1 + 1))
    down, right = np.divmod(offset, across[row])
    return row, ((y1[row] + down) << 32) + x1[row] + right


def _ranges(counts: Indices) -> tuple[Indices, Indices]:
    """Every `(i, k)` with `k < counts[i]`."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
