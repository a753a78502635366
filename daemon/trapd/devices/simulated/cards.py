"""Sticky cards, or tray loads, that fill up and are changed."""

from dataclasses import dataclass

import numpy as np

from trapd.devices.simulated.drawing import HEIGHT, WIDTH, Insect

_MAX_TRIES = 20


@dataclass(frozen=True)
class SimulatedCards:
    seed: int = 0
    photos_per_card: int = 24
    arrivals: float = 3  # the mean between two photos
    moths: bool = False

    def insects(self, photo: int) -> list[Insect]:
        """What is on the card in this photo, counting from 0."""
        card, age = divmod(photo, self.photos_per_card)
        rng = np.random.default_rng([self.seed, card])
        count = rng.poisson(self.arrivals, self.photos_per_card)[: age + 1].sum()
        landed: list[Insect] = []
        for _ in range(count):
            length = rng.uniform(60, 130) if self.moths else rng.uniform(30, 70)
            for _ in range(_MAX_TRIES):
                x, y = rng.uniform(100, (WIDTH - 100, HEIGHT - 100))
                if all(np.hypot(x - i.x, y - i.y) > (length + i.length) / 2 for i in landed):
                    break
            landed.append(
                Insect(int(rng.integers(2**62)), x, y, length, rng.uniform(0, 7), self.moths)
            )
        return landed

    def caught(self, photos: int) -> int:
        """How many insects the first `photos` photos show between them."""
        last_photos = {*range(self.photos_per_card - 1, photos, self.photos_per_card), photos - 1}
        return sum(len(self.insects(photo)) for photo in last_photos if photo >= 0)
