"""The one training loop, for every architecture."""

import copy
import itertools
import math
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from trapdetect.errors import ModelError
from trapdetect.networks.base import Network, Targets
from trapdetect.training.batches import Batch, Batches, as_input
from trapdetect.training.checkpoint import Checkpoint, History
from trapdetect.training.muon import AdamWithMuon
from trapdetect.training.recipes import Budget, Recipe
from trapdetect.training.team import Team

_CHECKPOINT_EVERY = 60  # seconds
_PROBES = 8
_PROBE_GAP = 50  # steps, or a short run would spend most of its time probing
_PRETRAINED_PACE = 0.2  # of the learning rate
_TRUSTED_FROM = 1000  # steps; an averaged network that has yet to learn would hold its pupil back
_AVERAGED_SHARE = 1 / 30  # the result is the mean of the weights over about this much of the run


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    budget: Budget
    batches: Batches
    checkpoint: Path
    settings: dict[str, Any]  # whatever must be the same for the run to be resumed
    probe: Callable[[Network], float]  # a quick mAP50, for the curves


class Trainer:
    def __init__(self, network: Network, run: Run, team: Team) -> None:
        self._run, self._team = run, team
        self._network: Network = network.to(team.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self._average = copy.deepcopy(network).eval()
        self._optimiser = _optimiser(network, run.recipe)
        self._scaler = torch.amp.GradScaler(team.device.type, enabled=team.half is torch.float16)
        self._frozen: bool | None = None
        self.history = History()
        if saved := team.leaders(team.leads and Checkpoint.load(run.checkpoint, run.settings)):
            self._restore(saved)

    @property
    def spent(self) -> float:
        return self._run.budget.spent(self.history.steps, self.history.seconds)

    def fit(self, on_step: Callable[["Trainer"], None]) -> Network:
        """Train until the budget is spent, and return the averaged network."""
        history, team = self.history, self._team
        workers = 0 if team.device.type == "cpu" else max(1, (os.cpu_count() or 1) // team.size - 1)
        steps = itertools.count(history.steps)
        batches = iter(
            DataLoader(
                self._run.batches,
                None,
                sampler=steps,
                num_workers=workers,
                worker_init_fn=_keep_to_one_core,
            )
        )
        began, saved_at = monotonic() - history.seconds, history.seconds
        while self.spent < 1:
            history.losses.append(self._step(next(batches)))
            history.seconds = team.leaders(monotonic() - began)  # so that all stop together
            self._update_average()
            if team.leads:
                if self._is_time_to_probe():
                    history.probes.append((history.steps, self._run.probe(self._average)))
                if history.seconds - saved_at >= _CHECKPOINT_EVERY or self.spent == 1:
                    self._snapshot().save(self._run.checkpoint)
                    saved_at = history.seconds
                on_step(self)
        return self._average.cpu()

    def _is_time_to_probe(self) -> bool:
        probes, steps = self.history.probes, self.history.steps
        is_due = int(self.spent * _PROBES) > len(probes) and steps > _PROBE_GAP * (len(probes) + 1)
        return is_due or self.spent == 1

    def _step(self, batch: Batch) -> float:
        optimiser = self._optimiser
        torch.manual_seed(self.history.steps)  # so that a resumed run draws the same
        self._freeze(self.spent < self._run.recipe.frozen)
        for group in optimiser.param_groups:
            group["lr"] = self._run.recipe.rate_at(self.spent) * group["pace"]
        loss = self._loss(batch)

        optimiser.zero_grad()
        torch.autograd.backward(self._scaler.scale(loss))
        self._scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 10)
        with self._team.mixed_precision():  # for Muon's matrix products
            self._scaler.step(optimiser)
        self._scaler.update()
        if not math.isfinite(value := float(loss.item())):
            raise ModelError(
                f"training diverged at step {self.history.steps}; use a new folder and seed"
            )
        return round(value, 4)

    def _loss(self, batch: Batch) -> Tensor:
        device = self._team.device
        with self._team.mixed_precision():
            maps = [head.float() for head in self._shared(as_input(batch.pixels, device))]
        loss = self._network.loss(maps, Targets(*(part.to(device) for part in batch.targets)))
        if not self._run.recipe.softening:
            return loss
        with self._team.mixed_precision():
            apart = self._average.disagreement(as_input(batch.originals, device), maps)
        return loss + apart * min(1, self.history.steps / _TRUSTED_FROM)

    def _freeze(self, frozen: bool) -> None:
        if frozen != self._frozen:
            for layer in self._network.early_layers():
                layer.requires_grad_(not frozen)
            self._frozen, self._shared = frozen, self._team.share(self._network)

    def _update_average(self) -> None:
        weight = min(0.5, self.spent / self.history.steps / _AVERAGED_SHARE)
        pairs = self._average.state_dict().values(), self._network.state_dict().values()
        averages, latest = ([t for t in state if t.is_floating_point()] for state in pairs)
        torch._foreach_lerp_(averages, latest, weight)

    def _snapshot(self) -> Checkpoint:
        moments = {
            f"{index}.{name}": tensor
            for index, named in self._optimiser.state_dict()["state"].items()
            for name, tensor in named.items()
        }
        parts = {"network": self._network.state_dict(), "average": self._average.state_dict()}
        return Checkpoint(self._run.settings, self.history, parts | {"optimiser": moments})

    def _restore(self, saved: Checkpoint) -> None:
        self.history = saved.history
        self._network.load_state_dict(saved.parts["network"])
        self._average.load_state_dict(saved.parts["average"])
        state = self._optimiser.state_dict()
        parameters = [p for group in self._optimiser.param_groups for p in group["params"]]
        for key, tensor in saved.parts["optimiser"].items():
            index, name = key.split(".")
            # Fused Adam walks memory in order, so each moment needs its parameter's layout.
            like = parameters[int(index)] if tensor.ndim else tensor
            state["state"].setdefault(int(index), {})[name] = torch.empty_like(like).copy_(tensor)
        self._optimiser.load_state_dict(state)


def _keep_to_one_core(worker: int) -> None:
    cv2.setNumThreads(1)


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    pretrained = {p for layer in network.pretrained_layers() for p in layer.parameters()}
    groups = defaultdict(list)
    for parameter in network.parameters():
        pace = _PRETRAINED_PACE if parameter in pretrained else 1
        decay = recipe.weight_decay if parameter.ndim > 1 else 0
        muon = recipe.muon and parameter.ndim > 1 and parameter.shape[-1] == 3
        groups[pace, decay, muon].append(parameter)
    listed = [
        {"params": parameters, "pace": pace, "weight_decay": decay, "muon": muon}
        for (pace, decay, muon), parameters in groups.items()
    ]
    return AdamWithMuon(listed, betas=recipe.betas, fused=not recipe.muon)
