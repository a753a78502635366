"""From a labelled folder to a model that is ready for a trap."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from trapdetect.datasets.coco import read_coco
from trapdetect.datasets.crops import Crops
from trapdetect.datasets.labels import Dataset
from trapdetect.description import Description
from trapdetect.detector import Detector
from trapdetect.errors import DatasetError, ImageError, ModelError
from trapdetect.images import Scale
from trapdetect.networks import ARCHITECTURES, Network
from trapdetect.runtime import BUNDLED, bundled_models
from trapdetect.tiling import Tiling
from trapdetect.training.evaluation import ClassScore, evaluate
from trapdetect.training.export import describe, export_float, export_int8
from trapdetect.training.trainer import Recipe, fit

_CALIBRATION_CROPS = 256
_UNCHOSEN_THRESHOLD = 0.4  # for a class with no labels in val/


@dataclass(frozen=True)
class Plan:
    dataset: Path  # holds train/ and val/
    out: Path
    architecture: str
    scale: Scale
    recipe: Recipe
    start_from: str | None = None  # a bundled model's name, or a weights file


@dataclass(frozen=True)
class Trained:
    model: Path
    int8: dict[str, ClassScore]
    fp32: dict[str, ClassScore]


def train(plan: Plan, on_step: Callable[[int, float], None]) -> Trained:
    if plan.architecture not in ARCHITECTURES:
        raise ModelError(
            f"no architecture {plan.architecture!r}: choose from {', '.join(ARCHITECTURES)}"
        )
    training = read_coco(plan.dataset / "train")
    validation = read_coco(plan.dataset / "val", training.classes)
    if missing := next((p.path for p in validation.photos if not p.path.is_file()), None):
        raise DatasetError(f"{missing} is labelled, but there is no such file")

    torch.manual_seed(plan.recipe.seed)
    network = ARCHITECTURES[plan.architecture](len(training.classes))
    if plan.start_from:
        _take_weights(network, plan.start_from)
    crops = Crops(training, plan.scale, network.crop)
    plan.out.mkdir(parents=True, exist_ok=True)
    fit(network, crops, plan.recipe, plan.out / "checkpoint.pt", on_step)

    name = plan.out.resolve().name
    weights = {key: value.contiguous() for key, value in network.state_dict().items()}
    save_file(weights, plan.out / f"{name}.safetensors")
    fp32 = Description(
        name,
        plan.architecture,
        "fp32",
        training.classes,
        (_UNCHOSEN_THRESHOLD,) * len(training.classes),
        plan.scale,
        Tiling(network.stride, network.tile, network.margin),
    )
    int8 = replace(fp32, precision="int8")
    fp32_file, int8_file = plan.out / f"{name}-fp32.onnx", plan.out / f"{name}.onnx"
    rng = np.random.default_rng(plan.recipe.seed)
    calibration = (crops.draw(rng).pixels for _ in range(_CALIBRATION_CROPS))
    export_float(network, fp32, fp32_file)
    export_int8(fp32_file, calibration, int8, int8_file)
    return Trained(
        int8_file,
        int8=_choose_thresholds(int8_file, validation),
        fp32=_choose_thresholds(fp32_file, validation),
    )


def _take_weights(network: Network, source: str) -> None:
    """Layers whose shape depends on the classes start afresh where the classes differ."""
    file = BUNDLED / f"{source}.safetensors" if source in bundled_models() else source
    try:
        weights = load_file(file)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot start from {source}: {error}") from None
    own = network.state_dict()
    if weights.keys() != own.keys():
        raise ModelError(f"cannot start from {source}: it is another architecture")
    network.load_state_dict(own | {k: w for k, w in weights.items() if w.shape == own[k].shape})


def _choose_thresholds(file: Path, validation: Dataset) -> dict[str, ClassScore]:
    detector = Detector(file)
    found = []
    for photo in validation.photos:
        try:
            found.append(detector.detect(photo.path, min_score=0.03))
        except ImageError as error:
            raise DatasetError(f"{photo.path}: {error}") from None
    scores = evaluate(validation, found)
    thresholds = tuple(
        scores[name].threshold if name in scores else _UNCHOSEN_THRESHOLD
        for name in validation.classes
    )
    describe(file, replace(detector.description, thresholds=thresholds))
    return scores
