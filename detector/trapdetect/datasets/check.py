"""What a person should know about a dataset before training on it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trapdetect.boxes import lengths
from trapdetect.choices import Split
from trapdetect.datasets.cards import find_cards
from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.datasets.reading import Survey
from trapdetect.datasets.sheets import ACROSS, Exhibit, draw_sheet
from trapdetect.errors import ImageError
from trapdetect.files import read_file
from trapdetect.images import check_decodes

UNSPLIT = "unsplit"
_FEW_LABELS = 100
_RARE = 20  # times fewer labels than the commonest class has
_TINY = 6  # px
_CLASSES_ON_A_SHEET = 100


@dataclass(frozen=True)
class ClassSummary:
    labels: dict[str, int]  # by split
    ignored: int
    lengths: list[float]  # px in the photos: the 5th, 50th and 95th percentiles


@dataclass(frozen=True)
class Findings:
    formats: list[str]
    photos: dict[str, int]  # by split
    cards: int
    classes: dict[str, ClassSummary]
    duplicates: list[list[str]]  # for each card that is in several splits, its photos
    warnings: list[str]
    errors: list[str]


def check(surveyed: Survey, sheet: Path) -> Findings:
    errors, photos = list(surveyed.problems.errors), []
    for photo in surveyed.dataset.photos:
        try:
            check_decodes(read_file(photo.path))
            photos.append(photo)
        except ImageError as error:
            errors.append(f"{photo.path}: {error}")
    dataset = Dataset(photos)
    cards = [[photos[index] for index in card] for card in find_cards(photos)]
    leaks = [card for card in cards if len({photo.split for photo in card}) > 1]
    duplicates = [[str(photo.path) for photo in card] for card in leaks]
    exhibits = _by_class(photos)
    classes = {name: _summary(name, exhibits[name], dataset) for name in dataset.classes}
    if classes:
        shown = list(classes)[:_CLASSES_ON_A_SHEET]
        draw_sheet(
            {f"{n}, from the smallest to the largest": _spread(exhibits[n]) for n in shown}, sheet
        )

    warnings = [*surveyed.problems.warnings, *_concerns(classes)]
    warnings += [
        f"one card is in several splits, which flatters the scores: {_some(d)}" for d in duplicates
    ]
    counts = photos_by_split(dataset)
    return Findings(surveyed.formats, counts, len(cards), classes, duplicates, warnings, errors)


def photos_by_split(dataset: Dataset) -> dict[str, int]:
    return {str(split or UNSPLIT): len(part.photos) for split, part in dataset.splits.items()}


def _by_class(photos: list[LabelledPhoto]) -> dict[str, list[Exhibit]]:
    exhibits = defaultdict(list)
    for photo in photos:
        boxes = photo.boxes[~photo.ignored]
        for name, box, length in zip(photo.insects, boxes, lengths(boxes), strict=True):
            exhibits[name].append(Exhibit(photo, box, f"{length:.0f} px"))
    return exhibits


def _summary(name: str, exhibits: list[Exhibit], dataset: Dataset) -> ClassSummary:
    labels = Counter(str(exhibit.photo.split or UNSPLIT) for exhibit in exhibits)
    named = sum(photo.names.count(name) for photo in dataset.photos)
    spread = np.percentile(lengths(np.array([e.box for e in exhibits], float)), [5, 50, 95])
    by_split = {str(s or UNSPLIT): labels[s or UNSPLIT] for s in dataset.splits}
    return ClassSummary(by_split, named - len(exhibits), spread.round(1).tolist())


def _spread(exhibits: list[Exhibit]) -> list[Exhibit]:
    """An even sample by size, with both extremes: that is where slips of the mouse are."""
    order = np.argsort(lengths(np.array([exhibit.box for exhibit in exhibits])))
    picks = np.unique(np.linspace(0, len(order) - 1, 3 * ACROSS).round().astype(int))
    return [exhibits[index] for index in order[picks]]


def _concerns(classes: dict[str, ClassSummary]) -> list[str]:
    totals = {name: sum(summary.labels.values()) for name, summary in classes.items()}
    concerns = []
    for name, summary in classes.items():
        concerns += [f"{name} has no labels in {s}" for s in Split if summary.labels.get(s) == 0]
        commonest = max(totals, key=totals.__getitem__)
        if totals[name] < _FEW_LABELS:
            concerns.append(
                f"{name} has few labels ({totals[name]}); aim for {_FEW_LABELS} or more"
            )
        elif (ratio := totals[commonest] // totals[name]) >= _RARE:
            concerns.append(
                f"{name} is {ratio} times rarer than {commonest}, and may be taken for it"
            )
        if summary.lengths[1] < _TINY:
            concerns.append(f"most {name} span under {_TINY} px; photograph them closer")
    return concerns


def _some(paths: list[str]) -> str:
    """The first and the last, which lie in different splits if those are folders."""
    more = f" and {len(paths) - 2} more" if len(paths) > 2 else ""
    return f"{paths[0]}, {paths[-1]}{more}"
