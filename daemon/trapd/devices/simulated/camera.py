"""A camera pointed at the simulated trap."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from trapd.devices.camera import Shot
from trapd.devices.simulated import weather
from trapd.devices.simulated.cards import SimulatedCards
from trapd.devices.simulated.drawing import WHITE, YELLOW, Insect, draw
from trapd.devices.simulated.nights import SimulatedNight
from trapd.tally import Kind


class SimulatedCamera:
    def __init__(self, kind: Kind, seed: int, taken: int) -> None:
        """Goes on after the `taken` photos that an earlier run has stored."""
        self._seed = seed
        self._colour = YELLOW if kind is Kind.STICKY else WHITE
        self._scenes: Iterator[list[Insect]]
        if kind is Kind.LIGHT_SHEET:
            self._scenes = islice(SimulatedNight(seed).photos(), taken, None)
        else:
            cards = SimulatedCards(seed, moths=kind is Kind.LIGHT_TRAY)
            self._scenes = map(cards.insects, count(taken))
        self._numbers = count(taken)

    def capture(self) -> Shot:
        rng = np.random.default_rng([self._seed, next(self._numbers)])
        picture = draw(next(self._scenes), self._colour)
        return Shot.of(weather.relight(weather.shake(picture, rng), rng))

    def reject(self) -> None:
        """It has no settings to find again."""

    def close(self) -> None:
        """Nothing is held."""
