"""The insects that there are to paste, and how to choose among them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from trapdetect.datasets.cutouts import Cutout, lift, lift_litter
from trapdetect.datasets.drawn_insects import beetle, leafhopper, moth, moth_fly, wasp
from trapdetect.datasets.drawn_litter import debris
from trapdetect.datasets.labels import MOTH, OTHER_INSECT
from trapdetect.datasets.samples import Shelf
from trapdetect.datasets.sprawled_flies import fly

_TOLD_BY_DETAIL = 22  # px; a smaller species is known by its size and colour, which outlast blur
_DRAWINGS = 300  # of each kind
_DEBRIS = 800  # about as many as there are real pieces


class Cast(NamedTuple):
    """How often a pasted insect is of each origin."""

    own: float = 1
    borrowed: float = 0  # from the donors, and called `other_insect`, like the next six
    strangers: float = 0  # named species, in pictures too soft to tell them from their like
    beetles: float = 0  # simulated, like the next five
    leafhoppers: float = 0
    wasps: float = 0
    flies: float = 0
    moth_flies: float = 0
    moths: float = 0


class Stock:
    def __init__(self, own: Shelf, donors: Shelf, classes: Sequence[str]) -> None:
        self._shelf = own
        self._own = [pool for pool in lift(own) if pool]
        self._others: list[Sequence[Cutout]] = [()] * (len(Cast._fields) - 1)
        self.told_by_detail: list[int] = []  # class ids
        if OTHER_INSECT not in classes:
            return
        other_insect = classes.index(OTHER_INSECT)
        detailed = [
            pool
            for pool in self._own
            if pool[0].class_id != other_insect
            and np.median([one.length for one in pool]) >= _TOLD_BY_DETAIL
        ]
        self.told_by_detail = [pool[0].class_id for pool in detailed]
        rng = np.random.default_rng(0)
        self._others = [
            [
                replace(one, class_id=other_insect, borrowed=True)
                for pool in lift(donors)
                for one in pool
            ],
            [one.as_stranger(other_insect) for pool in detailed for one in pool],
            *(
                [draw(rng, other_insect) for _ in range(_DRAWINGS)]
                for draw in (beetle, leafhopper, wasp, fly, moth_fly)
            ),
            [moth(rng, classes.index(MOTH)) for _ in range(_DRAWINGS * (MOTH in classes))],
        ]

    def litter(self, rng: Generator, count: int) -> list[Cutout]:
        """Things that are no catch: up to a third are loose legs and wings."""
        bodies = self.draw(rng, rng.binomial(count, 1 / 3), Cast(), balance=-1.5)
        dirt = [self._dirt[rng.integers(len(self._dirt))] for _ in range(count - len(bodies))]
        return [one.remains for one in bodies if one.remains] + dirt

    @cached_property
    def _dirt(self) -> list[Cutout]:
        rng = np.random.default_rng(0)
        return lift_litter(self._shelf) + [debris(rng) for _ in range(_DEBRIS)]

    def draw(self, rng: Generator, count: int, cast: Cast, balance: float) -> list[Cutout]:
        """At a `balance` of 1 a rare class comes as often as any; under 0, even more seldom."""
        by_class = np.array([len(pool) for pool in self._own], float) ** (1 - balance)
        pools = [*self._own, *self._others]
        weights = np.array([*(cast.own * by_class / by_class.sum()), *cast[1:]])
        weights *= [bool(pool) for pool in pools]
        if not weights.any():
            return []
        chosen = (pools[at] for at in rng.choice(len(pools), count, p=weights / weights.sum()))
        # Large insects are scarce, and the hardest to box: the larger of two is taken.
        return [
            max((pool[at] for at in rng.integers(len(pool), size=2)), key=lambda one: one.length)
            for pool in chosen
        ]
