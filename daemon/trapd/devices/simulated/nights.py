"""A night on a light sheet: insects arrive, rest, walk, flutter about, and leave."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.random import Generator

from trapd.devices.simulated.drawing import HEIGHT, WIDTH, Insect


@dataclass(frozen=True)
class SimulatedNight:
    """Rates and chances are for the time between two photos."""

    seed: int = 0
    arrivals: float = 0.5
    stay: float = 30  # photos, on average
    walks: float = 0.25
    step: float = 40  # px
    absences: float = 0.02  # it misses a photo or two, and lands again near by

    def photos(self) -> Iterator[list[Insect]]:
        """Who is on the sheet in each photo, endlessly. An insect keeps its number."""
        rng = np.random.default_rng(self.seed)
        numbers = count()
        about: list[tuple[Insect, int]] = []  # each with the photos that it has yet to miss
        while True:
            staying = (visitor for visitor in about if rng.random() >= 1 / self.stay)
            about = [self._pass_time(insect, away, rng) for insect, away in staying]
            about += [(_arrive(next(numbers), rng), 0) for _ in range(rng.poisson(self.arrivals))]
            yield [insect for insect, away in about if not away]

    def _pass_time(self, insect: Insect, away: int, rng: Generator) -> tuple[Insect, int]:
        if away:
            return insect, away - 1
        if rng.random() < self.absences:
            return _walk(insect, 2 * self.step, rng), int(rng.integers(1, 3))
        return _walk(insect, self.step, rng) if rng.random() < self.walks else insect, 0


def _arrive(number: int, rng: Generator) -> Insect:
    moth = rng.random() < 0.7
    length = rng.lognormal(np.log(75 if moth else 35), 0.35 if moth else 0.25)
    x, y = rng.uniform(60, (WIDTH - 60, HEIGHT - 60))
    return Insect(number, x, y, length, rng.uniform(0, 7), moth)


def _walk(insect: Insect, step: float, rng: Generator) -> Insect:
    x, y = rng.normal((insect.x, insect.y), step).clip(60, (WIDTH - 60, HEIGHT - 60))
    return replace(insect, x=x, y=y, heading=insect.heading + rng.normal(0, 0.8))
