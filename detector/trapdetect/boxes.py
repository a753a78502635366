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


def grown(boxes: Floats, by: Floats | float) -> Floats:
    """On every side, by one margin for all or one for each."""
    return np.asarray(boxes + np.multiply.outer(by, [-1, -1, 1, 1]))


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
    """The rows of the boxes that overlap, in the order of `a`. Near linear in their number."""
    if not len(a) or not len(b):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    cell = max(float(np.median(sides(np.concatenate([a, b])))), 16.0)
    rows_a, cells_a = _grid_cells(a, cell)
    rows_b, cells_b = _grid_cells(b, cell)
    order = np.argsort(cells_b)
    first = np.searchsorted(cells_b[order], cells_a, "left")
    last = np.searchsorted(cells_b[order], cells_a, "right")
    entry, offset = _ranges(last - first)
    i, j = rows_a[entry], rows_b[order[first[entry] + offset]]
    # Two boxes may share several cells. Only the one where their overlap begins reports them.
    begins = np.maximum(_corner_cells(a, cell)[i, :2], _corner_cells(b, cell)[j, :2])
    once = _key(*begins.T) == cells_a[entry]
    i, j = i[once], j[once]
    overlap = intersections(a[i], b[j]) > 0
    return i[overlap], j[overlap]


def first_in_each_cell(boxes: Floats, cell: float) -> Indices:
    """Of the boxes whose centres share a grid cell, the first; in their own order."""
    keys = _key(*_corner_cells(centres(boxes), cell).T)
    return np.sort(np.unique(keys, return_index=True)[1])


def _corner_cells(boxes: Floats, cell: float) -> NDArray[np.int64]:
    return np.asarray(np.floor(boxes / cell), np.int64)


def _key(x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.int64]:
    return (y << 32) + x


def _grid_cells(boxes: Floats, cell: float) -> tuple[Indices, NDArray[np.int64]]:
    """One entry for each grid cell that each box touches: the box's row and the cell's key."""
    x1, y1, x2, y2 = _corner_cells(boxes, cell).T
    across = x2 - x1 + 1
    row, offset = _ranges(across * (y2 - y1 + 1))
    down, right = np.divmod(offset, across[row])
    return row, _key(x1[row] + right, y1[row] + down)


def _ranges(counts: Indices) -> tuple[Indices, Indices]:
    """Every `(i, k)` with `k < counts[i]`."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
