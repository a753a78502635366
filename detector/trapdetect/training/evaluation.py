"""Scores detections against labels, and picks the thresholds that count best."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trapdetect.boxes import Floats, areas, intersections, iou
from trapdetect.datasets.labels import IGNORE, Dataset, LabelledPhoto
from trapdetect.detections import Detections

_THRESHOLDS = np.arange(20, 80) / 100  # lower, and a count is right only because errors cancel


@dataclass(frozen=True)
class ClassScore:
    ap50: float
    threshold: float
    count_error: float  # at that threshold: sum of |counted - labelled| over the labels


def evaluate(dataset: Dataset, found: list[Detections]) -> dict[str, ClassScore]:
    """Score each class that has labels, from detections listed down to a low score."""
    scores = {}
    for class_id, name in enumerate(dataset.classes):
        labelled = np.array([(photo.class_ids == class_id).sum() for photo in dataset.photos])
        if not labelled.any():
            continue
        judged = [
            _judge(photo, seen[seen.class_ids == class_id], class_id)
            for photo, seen in zip(dataset.photos, found, strict=True)
        ]
        counted = np.array([(s[:, None] >= _THRESHOLDS).sum(axis=0) for s, _ in judged])
        errors = np.abs(counted - labelled[:, None]).sum(axis=0) / labelled.sum()
        all_scores, all_right = map(np.concatenate, zip(*judged, strict=True))
        ap50 = _average_precision(all_scores, all_right, labelled.sum())
        scores[name] = ClassScore(ap50, float(_THRESHOLDS[errors.argmin()]), float(errors.min()))
    return scores


def _judge(
    photo: LabelledPhoto, found: Detections, class_id: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each detection's score and whether it is right, less those in ignored regions."""
    found = found[np.argsort(-found.scores, kind="stable")]
    overlaps = iou(found.boxes[:, None], photo.boxes[photo.class_ids == class_id])
    right = np.zeros(len(found), bool)
    for row, overlap in enumerate(overlaps):
        if overlap.max(initial=0) >= 0.5:
            right[row] = True
            overlaps[:, overlap.argmax()] = 0
    in_ignored = intersections(found.boxes[:, None], photo.boxes[photo.class_ids == IGNORE])
    judged = right | (in_ignored.max(axis=1, initial=0) < 0.5 * areas(found.boxes))
    return found.scores[judged], right[judged]


def _average_precision(scores: Floats, right: NDArray[np.bool_], labels: int) -> float:
    """COCO's: the best precision at or beyond each of 101 recalls."""
    hits = right[np.argsort(-scores, kind="stable")].cumsum()
    precision = np.append(hits / np.arange(1, len(hits) + 1), 0)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[np.searchsorted(hits / labels, np.linspace(0, 1, 101))].mean())
