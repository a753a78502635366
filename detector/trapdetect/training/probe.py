"""A quick score on a few fixed crops of the validation photos, to follow a run as it goes."""

import numpy as np
import torch

from trapdetect.datasets.augmentation import PLAIN
from trapdetect.datasets.crops import Crops
from trapdetect.detections import Detections
from trapdetect.networks.base import Network
from trapdetect.suppression import suppress
from trapdetect.training.batches import as_input
from trapdetect.training.evaluation import Trial, score

_PIXELS = 4_000_000
_CANDIDATES = 1000  # a crop's best; an untrained network proposes every cell


class Probe:
    def __init__(self, crops: Crops, classes: tuple[str, ...]) -> None:
        rng = np.random.default_rng(0)
        self._samples = [crops.draw(rng, PLAIN) for _ in range(_PIXELS // crops.side**2)]
        self._classes = classes

    @torch.no_grad()
    def __call__(self, network: Network) -> float:
        device = next(network.parameters()).device
        trials = []
        for sample in self._samples:
            maps = network(as_input(torch.as_tensor(sample.pixels[None]), device))
            boxes, chances = (output[0].cpu().numpy() for output in network.decode(maps))
            scores = chances.max(axis=1)
            seen = Detections(self._classes, boxes, scores, chances.argmax(axis=1), scores > 0)
            found = suppress(seen[np.argsort(-scores)[:_CANDIDATES]])
            trials.append(Trial(sample.boxes, sample.class_ids, found))
        return score(self._classes, trials).map50
