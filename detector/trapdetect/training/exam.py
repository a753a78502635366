"""Runs a model over labelled photos, and sets what it counted against the labels."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from trapdetect.boxes import Floats, Indices
from trapdetect.datasets.labels import ANY_INSECT, IGNORE, Dataset, LabelledPhoto
from trapdetect.detector import Detector
from trapdetect.errors import DatasetError
from trapdetect.training.evaluation import (
    UNMATCHED,
    Scores,
    Trial,
    centred_in_ignored,
    match,
    score,
)

_LISTED_FROM = 0.03

Watch = Callable[[list[LabelledPhoto]], Iterable[LabelledPhoto]]  # to show progress


class Outcome(NamedTuple):
    """What became of one label or one counted box. `None` is the bare card."""

    photo: LabelledPhoto
    box: Floats
    labelled: str | None
    counted: str | None
    score: float


@dataclass(frozen=True)
class Exam:
    classes: tuple[str, ...]
    photos: list[LabelledPhoto]
    trials: list[Trial]

    @classmethod
    def sit(cls, detector: Detector, dataset: Dataset, watch: Watch = iter) -> Self:
        classes, dataset, renumbered = _common_classes(detector.description.classes, dataset)
        trials = []
        for photo in watch(dataset.photos):
            found = detector.detect(photo.load(detector.description.scale), min_score=_LISTED_FROM)
            unboxed = [name for name, instead in photo.unsaid.items() if instead is None]
            found = found[~np.isin(found.classes, unboxed)[found.class_ids]]
            found = replace(found, classes=classes, class_ids=renumbered[found.class_ids])
            trials.append(Trial(photo.boxes, photo.class_ids(classes), found))
        return cls(classes, dataset.photos, trials)

    @cached_property
    def scores(self) -> Scores:
        return score(self.classes, self.trials)

    def counted_from(self, thresholds: tuple[float, ...]) -> Self:
        """The same exam, had the model had these thresholds."""
        least = np.array(thresholds, np.float32)
        found = [trial.found for trial in self.trials]
        anew = (replace(seen, counted=seen.scores >= least[seen.class_ids]) for seen in found)
        return replace(
            self, trials=[t._replace(found=f) for t, f in zip(self.trials, anew, strict=True)]
        )

    @cached_property
    def outcomes(self) -> list[Outcome]:
        sat = zip(self.photos, self.trials, strict=True)
        return [outcome for photo, trial in sat for outcome in _outcomes(photo, trial)]

    @property
    def confusion(self) -> Indices:
        """Labelled classes down and counted classes across, each ending with the bare card."""
        place = {name: index for index, name in enumerate((*self.classes, None))}
        matrix = np.zeros((len(place),) * 2, np.intp)
        for outcome in self.outcomes:
            matrix[place[outcome.labelled], place[outcome.counted]] += 1
        return matrix


def _common_classes(
    known: tuple[str, ...], dataset: Dataset
) -> tuple[tuple[str, ...], Dataset, Indices]:
    """The classes to judge by, the labels in those terms, and the model's ids among them."""
    if known != dataset.classes and (ANY_INSECT,) in (known, dataset.classes):
        return (ANY_INSECT,), dataset.renamed(lambda _: ANY_INSECT), np.zeros(len(known), np.intp)
    spelling = {name.casefold(): name for name in known}
    dataset = dataset.renamed(lambda name: spelling.get(name.casefold(), name))
    if dataset.classes and not {*dataset.classes} & {*known}:
        raise DatasetError(
            f"the model counts {', '.join(known)}, but the labels are {', '.join(dataset.classes)}"
        )
    return tuple(dict.fromkeys(known + dataset.classes)), dataset, np.arange(len(known))


def _outcomes(photo: LabelledPhoto, trial: Trial) -> Iterator[Outcome]:
    labels, class_ids = (column[trial.class_ids != IGNORE] for column in trial[:2])
    names = [trial.found.classes[class_id] for class_id in class_ids]
    found = trial.found[np.lexsort((-trial.found.scores, ~trial.found.counted))]
    taken, excused = match(found.boxes, labels), centred_in_ignored(found.boxes, trial)
    for seen, box, label, is_excused in zip(found, found.boxes, taken, excused, strict=True):
        if label != UNMATCHED:
            counted = seen.name if seen.counted else None
            yield Outcome(photo, labels[label], names[label], counted, seen.score)
        elif seen.counted and not is_excused:
            yield Outcome(photo, box, None, seen.name, seen.score)
    for label in np.setdiff1d(np.arange(len(labels)), taken):
        yield Outcome(photo, labels[label], names[label], None, 0)
