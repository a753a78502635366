"""How each architecture is trained unless the user says otherwise."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from trapdetect.choices import Architecture, Clustering
from trapdetect.datasets.augmentation import FIELD, PANET, YOLOLITE, Mixture
from trapdetect.images import Scale


@dataclass(frozen=True)
class Budget:
    """Training ends with whichever runs out first."""

    steps: float = math.inf
    minutes: float = math.inf

    def spent(self, steps: int, seconds: float) -> float:
        return min(1.0, max(steps / self.steps, seconds / 60 / self.minutes))


class Effort(NamedTuple):
    steps: int  # to train from nothing
    batch: int


@dataclass(frozen=True)
class Recipe:
    augmentation: Mixture
    scale: Scale
    cpu: Effort
    gpu: Effort
    learning_rate: float
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    muon: bool = False  # for the kernels, in place of Adam
    softening: float = 0.0  # the share of crops; see `Network.disagreement`
    half_on_cpu: bool = True  # whether bfloat16 is quicker, where a CPU has it
    frozen: float = 0.0  # the share of the budget for which pretrained early layers stay fixed
    anchors: Clustering | None = None  # how they are fitted; with None the network keeps its own
    split: tuple[int, ...] = (8, 2)  # for a dataset that comes without one

    def rate_at(self, spent: float) -> float:
        """A short warm-up, then cosine annealing."""
        warm_up = min(1, 0.01 + spent / 0.02)
        return self.learning_rate * warm_up * (0.505 + 0.495 * math.cos(math.pi * spent))


_CARD = Scale(1536 * 2048, 8)
_HALF_THE_PIXELS = Scale(1_500_000, 5.5)  # the papers' networks cost 15 times as much for each

# On a GPU these are the paper's 200 passes over 3,000 pictures. On a CPU its batch would leave
# too few steps for an afternoon.
_YOLOLITE = Recipe(
    YOLOLITE,
    _HALF_THE_PIXELS,
    cpu=Effort(steps=2_000, batch=4),
    gpu=Effort(steps=18_750, batch=32),
    learning_rate=1e-3,
    betas=(0.937, 0.999),
    anchors=Clustering.KMEANS_PLUS,
)

RECIPES = {
    Architecture.COMPACT: Recipe(
        FIELD,
        _CARD,
        Effort(24_000, 10),
        Effort(24_000, 10),
        learning_rate=3e-3,
        weight_decay=0.05,
        muon=True,
        softening=0.55,
    ),
    Architecture.YOLOLITE: _YOLOLITE,
    Architecture.YOLOLITE_SG: _YOLOLITE,
    Architecture.YOLOLITE_CSG: _YOLOLITE,
    Architecture.EFFICIENTNET_PANET: Recipe(
        PANET,
        _HALF_THE_PIXELS,
        cpu=Effort(steps=2_000, batch=4),
        gpu=Effort(steps=12_000, batch=16),
        learning_rate=1e-3,
        half_on_cpu=False,
        frozen=0.5,
        split=(7, 1, 2),
    ),
}
