"""Turns a trained network into model files, with thresholds, and checks INT8 against float."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from trapdetect.choices import Split
from trapdetect.datasets.crops import Crops
from trapdetect.datasets.labels import Dataset
from trapdetect.description import Description
from trapdetect.detector import Detector
from trapdetect.networks import Network
from trapdetect.training.equalising import equalised
from trapdetect.training.exam import Exam
from trapdetect.training.export import describe, export_float, export_int8
from trapdetect.training.plan import Setup
from trapdetect.training.report import write_report
from trapdetect.training.watcher import Watcher
from trapdetect.training.weights import save_weights

_CALIBRATION_PIXELS = 8_000_000
_TOLERATED_LOSS = 0.03  # of mAP50, to INT8


@dataclass(frozen=True)
class Candidate:
    file: Path
    description: Description
    exam: Exam  # on the validation photos


@dataclass(frozen=True)
class Trained:
    int8: Candidate
    fp32: Candidate
    report: Path
    test: Exam | None = None  # of the chosen model, on photos that chose nothing

    @property
    def chosen(self) -> Candidate:
        lost = self.fp32.exam.scores.map50 - self.int8.exam.scores.map50
        return self.int8 if lost <= _TOLERATED_LOSS else self.fp32


def finish(network: Network, setup: Setup, crops: Crops, out: Path, watcher: Watcher) -> Trained:
    fp32, name = setup.description, setup.description.name
    fp32_file, int8_file = out / f"{name}-fp32.onnx", out / f"{name}.onnx"
    save_weights(network, fp32, out / f"{name}.safetensors")
    watcher.say("Exporting")
    rng, count = np.random.default_rng(0), _CALIBRATION_PIXELS // crops.side**2
    samples = [crops.draw(rng, setup.recipe.augmentation) for _ in range(count)]
    export_float(equalised(network, samples, fp32), fp32, fp32_file)
    calibration = watcher.track(samples, "Calibrating INT8")
    export_int8(
        fp32_file, calibration, network.int8_from, replace(fp32, precision="int8"), int8_file
    )

    scored = partial(_with_thresholds, validation=setup.splits[Split.VAL], watcher=watcher)
    trained = Trained(scored(int8_file), scored(fp32_file), out / "report")
    write_report(trained.chosen.exam, trained.report)
    if Split.TEST not in setup.splits:
        return trained
    watch = partial(watcher.track, activity="Testing")
    return replace(
        trained, test=Exam.sit(Detector(trained.chosen.file), setup.splits[Split.TEST], watch)
    )


def _with_thresholds(file: Path, validation: Dataset, watcher: Watcher) -> Candidate:
    detector = Detector(file)
    exam = Exam.sit(detector, validation, partial(watcher.track, activity=f"Scoring {file.name}"))
    given, scores = detector.description, exam.scores.classes
    thresholds = tuple(
        scores[name].best_threshold if name in scores else threshold
        for name, threshold in zip(given.classes, given.thresholds, strict=True)
    )
    description = replace(given, thresholds=thresholds)
    describe(file, description)
    return Candidate(file, description, exam.counted_from(thresholds))
