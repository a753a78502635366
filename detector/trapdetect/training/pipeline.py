"""From a labelled folder to a model that is ready for a trap."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from trapdetect.choices import Split
from trapdetect.datasets.crops import Crops
from trapdetect.datasets.samples import prepare
from trapdetect.errors import DatasetError, ModelError
from trapdetect.training import plots
from trapdetect.training.batches import Batches
from trapdetect.training.finishing import Trained, finish
from trapdetect.training.plan import Plan, Setup, set_up
from trapdetect.training.probe import Probe
from trapdetect.training.team import Team, assemble
from trapdetect.training.trainer import Run, Trainer
from trapdetect.training.watcher import Watcher

_CHECKPOINT = "checkpoint.safetensors"


def train(plan: Plan, watcher: Watcher) -> Trained | None:
    """Under torchrun every process calls this, and only the leader gets a result."""
    with assemble() as team:
        watcher = watcher if team.leads else Watcher()
        _refuse_to_overwrite(plan.out)
        setup = set_up(plan, team, watcher)
        if team.device.type == "cpu" and not setup.recipe.half_on_cpu:
            team = replace(team, half=None)
        with _scratch(plan.out / f".photos-{team.rank}") as scratch:
            crops = _crops(setup, Split.TRAIN, scratch, watcher)
            trainer = Trainer(setup.network, _run(plan, setup, crops, scratch, team, watcher), team)
            report = plan.out / "report"

            def on_step(trainer: Trainer) -> None:
                history = trainer.history
                if history.probes and history.probes[-1][0] == history.steps:
                    plots.curves(history, report / "curves.png")
                watcher.stepped(trainer.spent, history)

            report.mkdir(exist_ok=True)
            if trainer.history.steps:
                watcher.say(f"Resuming after step {trainer.history.steps}")
            try:
                network = trainer.fit(on_step)
            except torch.OutOfMemoryError:
                raise ModelError(
                    f"the GPU has too little memory; lower --batch from {setup.batch}"
                ) from None
            return finish(network, setup, crops, plan.out, watcher) if team.leads else None


def _refuse_to_overwrite(out: Path) -> None:
    if not (out / _CHECKPOINT).exists() and (out / f"{out.resolve().name}.safetensors").exists():
        raise DatasetError(f"{out} holds a model, and no checkpoint to resume; use a new folder")


def _run(
    plan: Plan, setup: Setup, crops: Crops, scratch: Path, team: Team, watcher: Watcher
) -> Run:
    description, recipe = setup.description, setup.recipe
    first = sum(float(p.detach().double().abs().sum()) for p in setup.network.state_dict().values())
    settings = {
        "architecture": description.architecture,
        "labels or scale": [crops.fingerprint, *description.classes],
        "budget": [setup.budget.steps, setup.budget.minutes, setup.batch],
        "starting weights": f"{first:.6g}",
        "seed": plan.seed,
    }
    classes, seed = len(description.classes), (plan.seed, team.rank)
    batches = Batches(crops, recipe.augmentation, classes, setup.batch, seed, recipe.softening)
    crops_to_probe = _crops(setup, Split.VAL, scratch, watcher) if team.leads else crops
    probe = Probe(crops_to_probe, description.classes)
    return Run(recipe, setup.budget, batches, plan.out / _CHECKPOINT, settings, probe)


def _crops(setup: Setup, split: Split, scratch: Path, watcher: Watcher) -> Crops:
    description, network = setup.description, setup.network
    ready = partial(prepare, classes=description.classes, scale=description.scale)
    photos = map(ready, watcher.track(setup.splits[split].photos, f"Loading {split}"))
    donors = map(ready, setup.donors.photos if split is Split.TRAIN else ())
    return Crops(
        photos, network.crop, network.tiling.border, scratch / split, donors, description.classes
    )


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """It has a fixed name, so that what a killed run left is used again and then removed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
