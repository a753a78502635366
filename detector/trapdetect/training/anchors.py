"""Clusters the labels' sizes into anchors, in the ways that the two papers do."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from trapdetect.boxes import Floats
from trapdetect.choices import Clustering
from trapdetect.networks.overlap import complete_iou, iou

COUNT = 9
_MAX_ROUNDS = 300
_MAX_SIZES = 20_000  # a sample this large clusters as the whole would


@dataclass(frozen=True)
class Anchors:
    method: Clustering
    seed: int
    sizes: Floats  # widths and heights, the smallest area first
    average_iou: float  # of each label with the anchor that fits it best

    def as_dict(self) -> dict[str, object]:
        sizes = self.sizes.astype(float).round(1)
        widths, heights = np.stack([sizes.min(axis=0), sizes.max(axis=0)], axis=1).tolist()
        ranges = {"width_range": widths, "height_range": heights}
        return vars(self) | {"sizes": sizes.tolist()} | ranges


def cluster(sizes: Floats, method: Clustering, seed: int = 0) -> Anchors:
    rng = np.random.default_rng(seed)
    sizes = rng.permutation(sizes)[:_MAX_SIZES]
    distinct = np.unique(sizes.round(1), axis=0)
    if len(distinct) <= COUNT:  # as from a tool that stamps one box on each insect
        centres = np.resize(distinct, (COUNT, 2))
    elif method is Clustering.KMEANS_PLUS:
        centres = _spread_out(sizes, rng)
    else:
        centres = rng.choice(distinct, COUNT, replace=False)
    nearest = np.full(len(sizes), -1)
    for _ in range(_MAX_ROUNDS):
        before, nearest = nearest, _likeness(sizes, centres, method).argmax(axis=1)
        if np.array_equal(before, nearest):
            break
        for index in np.unique(nearest):
            centres[index] = sizes[nearest == index].mean(axis=0)
    fit = float(_likeness(sizes, centres, Clustering.KMEANS).max(axis=1).mean())
    return Anchors(method, seed, centres[centres.prod(axis=1).argsort()], fit)


def _spread_out(sizes: Floats, rng: Generator) -> Floats:
    """The paper's equation 5, which draws by distance where k-means++ draws by its square."""
    centres = rng.choice(sizes, 1)
    while len(centres) < COUNT:
        likeness = _likeness(sizes, centres, Clustering.KMEANS_PLUS).max(axis=1)
        distance = (1 - likeness.astype(np.float64)).clip(0)
        centres = np.vstack([centres, rng.choice(sizes, p=distance / distance.sum())])
    return centres


def _likeness(sizes: Floats, centres: Floats, method: Clustering) -> Floats:
    """Of every size to every centre, as boxes about one point."""
    a, b = (torch.from_numpy(np.hstack([-s / 2, s / 2])) for s in (sizes, centres))
    return (complete_iou if method is Clustering.CIOU else iou)(a[:, None], b).numpy()
