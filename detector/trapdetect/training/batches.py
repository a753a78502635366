"""Crops as tensors. A step's batch depends only on the seed, so a resumed run sees the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from trapdetect.datasets.augmentation import Mixture
from trapdetect.datasets.cheap_camera import softened
from trapdetect.datasets.crops import Crops
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import Sample
from trapdetect.networks.base import INPUT_SCALE, INPUT_ZERO, Targets


class Batch(NamedTuple):
    pixels: Tensor
    targets: Targets
    originals: Tensor  # the pixels before any were softened


@dataclass(frozen=True)
class Batches(Dataset[Batch]):
    crops: Crops
    augmentation: Mixture
    classes: int
    size: int
    seed: Sequence[int]
    softening: float  # the share of the crops

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([*self.seed, step])
        samples = [self.crops.draw(rng, self.augmentation) for _ in range(self.size)]
        originals = np.stack([sample.pixels for sample in samples])
        pixels = np.stack(
            [softened(crop, rng) if rng.random() < self.softening else crop for crop in originals]
        )
        targets = _targets(samples, self.classes)
        return Batch(torch.as_tensor(pixels), targets, torch.as_tensor(originals))


def _targets(samples: Sequence[Sample], classes: int) -> Targets:
    longest = max(1, *(len(sample.boxes) for sample in samples))
    boxes = np.zeros((len(samples), longest, 4), np.float32)
    class_ids = np.full((len(samples), longest), IGNORE, np.int64)
    for row, sample in enumerate(samples):
        boxes[row, : len(sample.boxes)] = sample.boxes
        class_ids[row, : len(sample.boxes)] = sample.class_ids
    unsaid = [[sample.unsaid.get(own, own) for own in range(classes)] for sample in samples]
    return Targets(*map(torch.as_tensor, (boxes, class_ids, unsaid)))


def as_input(pixels: Tensor, device: torch.device) -> Tensor:
    return pixels.to(device).permute(0, 3, 1, 2).float().sub_(INPUT_ZERO).mul_(INPUT_SCALE)
