"""The one training loop, for every architecture."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from trapdetect.datasets.crops import Crops, Sample
from trapdetect.datasets.labels import IGNORE
from trapdetect.errors import DatasetError
from trapdetect.networks.base import INPUT_SCALE, INPUT_ZERO, Network, Targets

_CHECKPOINT_EVERY = 500  # steps


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int = 16
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    seed: int = 0

    def rate_at(self, step: int) -> float:
        warm_up = min(1, (step + 1) / (0.02 * self.steps))
        return (
            self.learning_rate * warm_up * (0.505 + 0.495 * math.cos(math.pi * step / self.steps))
        )


def fit(
    network: Network,
    crops: Crops,
    recipe: Recipe,
    checkpoint: Path,
    on_step: Callable[[int, float], None],
) -> None:
    """Train `network` in place, going on from `checkpoint` if it exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = _optimiser(network, recipe)
    moving_average = get_ema_multi_avg_fn(1 - min(0.5, 30 / recipe.steps))  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=moving_average, use_buffers=True)
    parts: dict[str, torch.nn.Module | torch.optim.Optimizer]
    parts = {"network": network, "average": average, "optimiser": optimiser}

    # The starting weights stand for the architecture, the classes and what was fine-tuned.
    start = sum(float(p.detach().cpu().double().abs().sum()) for p in network.parameters())
    run = {**asdict(recipe), "data": crops.fingerprint, "start": f"{start:.6g}"}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        if saved.get("run") != run:
            raise DatasetError(f"{checkpoint} is from other labels or settings; use a new folder")
        done = saved["done"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    for step in range(done, recipe.steps):
        rng = np.random.default_rng([recipe.seed, step])  # so a resumed run sees the same crops
        images, targets = _batch([crops.draw(rng) for _ in range(recipe.batch)], device)
        for group in optimiser.param_groups:
            group["lr"] = recipe.rate_at(step)
        loss = network.loss(network(images), targets)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimiser.step()
        average.update_parameters(network)

        done = step + 1
        if done % _CHECKPOINT_EVERY == 0 or done == recipe.steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            partial = checkpoint.with_suffix(".partial")
            torch.save({**state, "done": done, "run": run}, partial)
            partial.replace(checkpoint)
        on_step(done, loss.item())

    network.load_state_dict(average.module.state_dict())
    network.cpu().eval()


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    kernels = [p for p in network.parameters() if p.ndim > 1]
    others = [p for p in network.parameters() if p.ndim <= 1]
    groups: list[dict[str, Any]] = [{"params": kernels}, {"params": others, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _batch(samples: list[Sample], device: torch.device) -> tuple[Tensor, Targets]:
    longest = max(1, *(len(sample.boxes) for sample in samples))
    boxes = np.zeros((len(samples), longest, 4), np.float32)
    class_ids = np.full((len(samples), longest), IGNORE, np.int64)
    for row, sample in enumerate(samples):
        boxes[row, : len(sample.boxes)] = sample.boxes
        class_ids[row, : len(sample.boxes)] = sample.class_ids
    pixels = torch.as_tensor(np.stack([sample.pixels for sample in samples]), device=device)
    images = pixels.permute(0, 3, 1, 2).float().sub_(INPUT_ZERO).mul_(INPUT_SCALE)
    return images, Targets(*(torch.as_tensor(a, device=device) for a in (boxes, class_ids)))
