"""Scores detections against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trapdetect.boxes import Floats, Indices, areas, centres, intersections, iou, overlapping_pairs
from trapdetect.datasets.labels import IGNORE
from trapdetect.detections import Detections

RECALLS = np.linspace(0, 1, 101)
UNMATCHED = -1

_MATCH_IOU = 0.5
_THRESHOLDS = np.arange(20, 80) / 100  # lower, and a count is right only because errors cancel


class Trial(NamedTuple):
    """One photo's labels, and its detections listed down to a low score."""

    boxes: Floats
    class_ids: Indices
    found: Detections


@dataclass(frozen=True)
class ClassScore:
    labels: int
    ap50: float
    count_error: float  # the sum over photos of |counted - labelled|, over the labels
    bias: float  # the same with the sign kept
    best_threshold: float  # the one that would count these photos best
    precisions: Floats  # the best at or beyond each of RECALLS


@dataclass(frozen=True)
class Scores:
    classes: dict[str, ClassScore]  # those that have labels

    @property
    def map50(self) -> float:
        return fmean([score.ap50 for score in self.classes.values()] or [0])

    @property
    def count_error(self) -> float:
        scores = self.classes.values()
        return fmean([s.count_error for s in scores], [s.labels for s in scores]) if scores else 0


def score(classes: Sequence[str], trials: Sequence[Trial]) -> Scores:
    labelled = {int(class_id) for trial in trials for class_id in trial.class_ids}
    return Scores({n: _score_class(i, trials) for i, n in enumerate(classes) if i in labelled})


def match(found: Floats, labels: Floats) -> Indices:
    """For each box, the label that it takes. As in COCO, they choose in their own order."""
    rows, columns = overlapping_pairs(found, labels)
    overlap = iou(found[rows], labels[columns])
    order = np.lexsort((-overlap, rows))
    order = order[overlap[order] >= _MATCH_IOU]
    taken, free = np.full(len(found), UNMATCHED), np.ones(len(labels), bool)
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if free[column] and taken[row] == UNMATCHED:
            taken[row], free[column] = column, False
    return taken


def centred_in_ignored(boxes: Floats, trial: Trial) -> NDArray[np.bool_]:
    at, regions = centres(boxes)[:, None], trial.boxes[trial.class_ids == IGNORE]
    return np.asarray(((at >= regions[:, :2]) & (at <= regions[:, 2:])).all(axis=2).any(axis=1))


def _score_class(class_id: int, trials: Sequence[Trial]) -> ClassScore:
    judged, labelled, counted, counted_from = [], [], [], []
    for trial in trials:
        found = trial.found[trial.found.class_ids == class_id]
        labels = trial.boxes[trial.class_ids == class_id]
        judged.append(_judge(found, labels, trial.boxes[trial.class_ids == IGNORE]))
        countable = found[~centred_in_ignored(found.boxes, trial)]
        labelled.append(len(labels))
        counted.append(countable.counted.sum())
        counted_from.append((countable.scores[:, None] >= _THRESHOLDS).sum(axis=0))
    total, surplus = sum(labelled), np.subtract(counted, labelled)
    scores, right = map(np.concatenate, zip(*judged, strict=True))
    precisions = _precisions(scores, right, total)
    miscounts = np.abs(np.transpose(counted_from) - labelled).sum(axis=1)
    # Where many count equally well, the middle one leaves most room for another camera.
    best = _THRESHOLDS[miscounts == miscounts.min()]
    return ClassScore(
        labels=total,
        ap50=float(precisions.mean()),
        count_error=float(np.abs(surplus).sum() / total),
        bias=float(surplus.sum() / total),
        best_threshold=float(best[len(best) // 2]),
        precisions=precisions,
    )


def _judge(found: Detections, labels: Floats, ignored: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each detection's score and whether it is right, less the wrong ones in ignored regions."""
    found = found[np.argsort(-found.scores, kind="stable")]
    right = match(found.boxes, labels) != UNMATCHED
    in_ignored = intersections(found.boxes[:, None], ignored).max(axis=1, initial=0)
    judged = right | (in_ignored < _MATCH_IOU * areas(found.boxes))
    return found.scores[judged], right[judged]


def _precisions(scores: Floats, right: NDArray[np.bool_], labels: int) -> Floats:
    hits = right[np.argsort(-scores, kind="stable")].cumsum()
    precision = np.append(hits / np.arange(1, len(hits) + 1), 0)
    envelope: Floats = np.maximum.accumulate(precision[::-1])[::-1]
    return envelope[np.searchsorted(hits / labels, RECALLS)]
