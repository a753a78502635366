"""What the user asked for, and the run that it comes to once every default is filled in."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from trapdetect.choices import Architecture, Clustering, Exif, Split
from trapdetect.datasets.augmentation import Mixture
from trapdetect.datasets.cards import find_copies
from trapdetect.datasets.labels import OTHER_INSECT, Dataset
from trapdetect.datasets.merging import merge
from trapdetect.datasets.reading import read_dataset
from trapdetect.datasets.splitting import split_by_card
from trapdetect.description import Description
from trapdetect.errors import DatasetError, ModelError
from trapdetect.networks import ARCHITECTURES, Network
from trapdetect.networks.anchored import Anchored
from trapdetect.networks.efficientnet_panet import EfficientNetPANet
from trapdetect.training.anchors import cluster
from trapdetect.training.background import only_background
from trapdetect.training.recipes import RECIPES, Budget, Recipe
from trapdetect.training.scaling import choose_scale, sizes_at
from trapdetect.training.team import Team
from trapdetect.training.watcher import Watcher
from trapdetect.training.weights import Weights, imagenet_weights

UNCHOSEN_THRESHOLD = 0.4  # for a class with no labels in the validation photos
_FINE_TUNING_SHARE = 1 / 6  # of the steps that training from nothing takes


@dataclass(frozen=True)
class Plan:
    datasets: tuple[Path, ...]
    out: Path
    architecture: Architecture | None = None
    start_from: str | None = None  # a bundled model's name, or a weights file
    backbone: Path | None = None
    anchors: Clustering | None = None
    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    megapixels: float | None = None
    px_per_mm: float | None = None
    exif: Exif | None = None
    seed: int = 0
    donors: tuple[Path, ...] = ()  # sets whose insects are pasted in as `other_insect`
    augmentation: Mixture | None = None
    least_box: tuple[str, float] | None = None  # for a class that was boxed unevenly

    def __post_init__(self) -> None:
        if not all(math.isfinite(n or 0) for n in (self.minutes, self.megapixels, self.px_per_mm)):
            raise DatasetError("the minutes and the scale must be finite numbers")


@dataclass(frozen=True)
class Setup:
    splits: dict[Split | None, Dataset]
    network: Network
    description: Description
    recipe: Recipe
    budget: Budget
    batch: int
    donors: Dataset


def set_up(plan: Plan, team: Team, watcher: Watcher) -> Setup:
    start = Weights.load(plan.start_from) if plan.start_from else None
    name = plan.architecture or (start.architecture if start else Architecture.COMPACT)
    architecture, recipe = ARCHITECTURES[name], RECIPES[name]
    if start and start.architecture != name:
        raise ModelError(f"{plan.start_from} is a {start.architecture} network, not {name}")
    if plan.anchors and not issubclass(architecture, Anchored):
        raise ModelError(f"{name} has no anchors")
    if plan.backbone and (start or architecture is not EfficientNetPANet):
        raise ModelError("--backbone is for training efficientnet-panet without --from")

    recipe = replace(recipe, augmentation=plan.augmentation or recipe.augmentation)
    splits = merge([_split(folder, plan, recipe, watcher) for folder in plan.datasets]).splits
    if plan.least_box:
        splits[Split.TRAIN] = splits[Split.TRAIN].loosened(*plan.least_box)
    training, classes = splits[Split.TRAIN], splits[Split.TRAIN].classes
    if any(photo.unsaid for photo in training.photos) and not architecture.partial_labels:
        raise DatasetError(f"these sets label different classes, which {name} cannot learn from")
    lent = [p for folder in plan.donors for p in read_dataset(folder, None, watcher.say).photos]
    donors = Dataset(lent).renamed(lambda _: OTHER_INSECT)
    usual = start.description.scale if start and start.description else recipe.scale
    scale = choose_scale(training, usual, plan.megapixels, plan.px_per_mm)

    torch.manual_seed(plan.seed)
    network = start.network_for(classes) if start else architecture(len(classes))
    if isinstance(network, EfficientNetPANet) and not start:
        network.backbone.take_imagenet(imagenet_weights(plan.backbone))
    # Weights that were learnt with some anchors keep them, unless the user wants others.
    method = plan.anchors if start else plan.anchors or recipe.anchors
    if isinstance(network, Anchored) and method:
        fitted = cluster(sizes_at(training, scale), method, plan.seed)
        network.anchors.copy_(torch.from_numpy(fitted.sizes))

    effort = recipe.cpu if team.device.type == "cpu" else recipe.gpu
    usual_steps = round(effort.steps * (_FINE_TUNING_SHARE if start else 1))
    steps = plan.steps or (math.inf if plan.minutes else usual_steps)
    thresholds = (UNCHOSEN_THRESHOLD,) * len(classes)
    description = Description(
        plan.out.resolve().name,
        name,
        "fp32",
        classes,
        thresholds,
        scale,
        network.tiling,
        network.close_ups,
        only_background(training),
    )
    watcher.say(
        f"Training {name} on {team.device.type.upper()} to find {', '.join(classes)} at "
        f"{scale.frame_pixels / 1e6:.1f} MP; photos: "
        + ", ".join(f"{len(part.photos)} {split}" for split, part in splits.items())
    )
    budget = Budget(steps, plan.minutes or math.inf)
    return Setup(splits, network, description, recipe, budget, plan.batch or effort.batch, donors)


def _split(folder: Path, plan: Plan, recipe: Recipe, watcher: Watcher) -> Dataset:
    dataset = read_dataset(folder, plan.exif, watcher.say)
    for copies in find_copies(dataset.photos):
        a, b = (dataset.photos[index] for index in copies)
        if a.split is not b.split:
            watcher.say(f"warning: {a.path} is also {b.path}, which flatters the scores")
            break
    given = dataset.splits
    if Split.TRAIN not in given:
        unsplit = given.pop(None, None)
        if unsplit is None:
            raise DatasetError(
                f"{folder} has no photos to train on, only {', '.join(map(str, given))}"
            )
        given[Split.TRAIN] = unsplit.assigned([Split.TRAIN] * len(unsplit.photos))
    elif unsplit := given.pop(None, None):
        watcher.say(
            f"warning: photos left out for being in no split, such as {unsplit.photos[0].path}"
        )
    if Split.VAL not in given:
        watcher.say("There is no validation split, so some cards are set aside")
        ratio = recipe.split[:2] if Split.TEST in given else recipe.split
        given |= split_by_card(given[Split.TRAIN], ratio, plan.seed).splits

    learnt = given[Split.TRAIN].classes
    for split, part in given.items():
        if not part.classes and split is not Split.TEST:
            raise DatasetError(f"{folder}: no insect is labelled in the {split} photos")
        if unknown := sorted({*part.classes} - {*learnt}):
            raise DatasetError(f"{folder}: {', '.join(unknown)} is in {split} but not in train")
    return Dataset([photo for part in given.values() for photo in part.photos])
