"""Reads a folder of labelled photos, in whichever formats it holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trapdetect.boxes import sides
from trapdetect.choices import Exif, LabelFormat
from trapdetect.datasets import coco, voc, yolo
from trapdetect.datasets.entries import Entry, Problems
from trapdetect.datasets.folder import Folder
from trapdetect.datasets.given_splits import GivenSplits
from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.datasets.orientation import Orientation
from trapdetect.datasets.placement import Reading, inside, readings
from trapdetect.errors import DatasetError, ImageError

FORMATS = {LabelFormat.COCO: coco, LabelFormat.VOC: voc, LabelFormat.YOLO: yolo}
MAX_LABELS_IN_A_PHOTO = 20_000
MAX_CLASSES = 500

_SHOWN = 10


@dataclass(frozen=True)
class Survey:
    """A dataset as far as it could be read, and what is wrong with it."""

    dataset: Dataset
    formats: list[str]
    problems: Problems


def read_dataset(
    path: Path, exif: Exif | None = None, say: Callable[[str], None] = lambda warning: None
) -> Dataset:
    surveyed = survey(path, exif)
    for warning in _first_few(surveyed.problems.warnings):
        say(f"warning: {warning}")
    if errors := surveyed.problems.errors:
        raise DatasetError("\n".join(_first_few(errors)))
    return surveyed.dataset


def _first_few(problems: list[str]) -> list[str]:
    if (more := len(problems) - _SHOWN) <= 0:
        return problems
    return [*problems[:_SHOWN], f"and {more} more, which `trapctl dataset check` lists"]


def survey(path: Path, exif: Exif | None = None) -> Survey:
    folder, problems = Folder(_root(path)), Problems()
    found = {name: list(module.read(folder, problems)) for name, module in FORMATS.items()}
    entries = [entry for listed in found.values() for entry in listed]
    if not entries and not problems.errors:
        raise DatasetError(
            f"{path} holds no VOC, YOLO or COCO labels; give the folder with both photos and labels"
        )
    splits = GivenSplits(folder, problems)
    photos: dict[Path, tuple[Entry, LabelledPhoto]] = {}
    for entry, orientation, reading in _placed(_spelt_alike(entries), exif, problems):
        with problems.noted(entry.file):
            photo = replace(_tidied(entry, orientation, reading, problems), split=splits.of(entry))
            first, known = photos.setdefault(entry.photo, (entry, photo))
            if known is not photo and not _agree(photo, known):
                raise DatasetError(f"{first.file} has other labels for {entry.photo}; keep one")

    dataset = Dataset([photo for _, (_, photo) in sorted(photos.items())])
    if unlabelled := sorted({*folder.photos} - {entry.photo for entry in entries}):
        problems.warnings.append(
            f"photos left out for having no label file: {len(unlabelled)}, such as "
            f"{unlabelled[0]}. A card without insects needs a file without boxes"
        )
    if not problems.errors and not dataset.classes:
        problems.errors.append(f"{path}: no insect is labelled")
    if len(dataset.classes) > MAX_CLASSES:
        raise DatasetError(f"{path} is over the limit of {MAX_CLASSES} classes")
    problems.errors = list(dict.fromkeys(problems.errors))
    return Survey(dataset, [name for name in found if found[name]], problems)


def _root(path: Path) -> Path:
    if path.is_dir():
        return path
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml", ".data"):
        return path.parent
    advice = "; unpack it first" if path.suffix.lower() == ".zip" else " of photos and labels"
    raise DatasetError(f"{path} is not a folder{advice}")


def _spelt_alike(entries: list[Entry]) -> list[Entry]:
    """`Whitefly` and `whitefly` are one class, under the commoner spelling."""
    uses = Counter(label.name for entry in entries for label in entry.labels)
    usual = {name.casefold(): name for name in sorted(uses, key=lambda name: (uses[name], name))}
    if len(usual) == len(uses):
        return entries
    return [
        replace(entry, labels=[replace(x, name=usual[x.name.casefold()]) for x in entry.labels])
        for entry in entries
    ]


def _placed(
    entries: list[Entry], exif: Exif | None, problems: Problems
) -> Iterable[tuple[Entry, Orientation, Reading]]:
    """A photo whose rotation is in doubt goes with the others of its folder, if they agree."""
    options = []
    habits: dict[Path, set[Exif]] = defaultdict(set)
    for entry in entries:
        with problems.noted(entry.photo):
            if len(entry.labels) > MAX_LABELS_IN_A_PHOTO:
                raise DatasetError(f"it is over the limit of {MAX_LABELS_IN_A_PHOTO:,} labels")
            try:
                orientation = Orientation.of(entry.photo)
                possible = readings(entry, orientation, exif)
            except ImageError as error:
                raise DatasetError(error) from None
            options.append((entry, orientation, possible))
            if len(possible) == 1 and orientation.tag != 1 and entry.labels:
                habits[entry.file.parent].add(possible[0].exif)
    for entry, orientation, possible in options:
        if len(possible) > 1:
            possible = [
                reading for reading in possible if {reading.exif} == habits[entry.file.parent]
            ]
        if possible:
            yield entry, orientation, possible[0]
        else:
            problems.errors.append(
                f"{entry.file}: {entry.photo.name} has an EXIF rotation, and it is unclear whether "
                "the labels follow it; say which with --exif follow or --exif ignore"
            )


def _tidied(
    entry: Entry, orientation: Orientation, reading: Reading, problems: Problems
) -> LabelledPhoto:
    size, name = orientation.upright_size, entry.photo.name
    if outside := int((~inside(reading.boxes, size)).sum()):
        raise DatasetError(f"boxes outside {name}, which is {size[0]} x {size[1]} px: {outside}")
    if entry.size and entry.size not in (size, orientation.stored_size):
        done = "its boxes were scaled to fit" if reading.resized else "the photo's own is used"
        problems.warnings.append(f"{entry.file}: the size it gives is not that of {name}; {done}")

    boxes = reading.boxes.clip(0, size * 2).astype(np.float32)
    names = np.array([label.name for label in entry.labels], object)
    ignored = np.array([label.ignored for label in entry.labels], bool)
    first = {label: row for row, label in reversed(list(enumerate(entry.labels)))}
    kept = np.isin(np.arange(len(boxes)), list(first.values())) & (sides(boxes) >= 1).all(axis=1)
    if not kept.all():
        problems.warnings.append(
            f"{entry.file}: repeated or empty boxes left out of {name}: {(~kept).sum()}"
        )
    turned = orientation.tag != 1
    return LabelledPhoto(
        entry.photo, size, boxes[kept], (*names[kept],), ignored[kept], turned=turned
    )


def _agree(a: LabelledPhoto, b: LabelledPhoto) -> bool:
    """Whether two files, such as the same labels in two formats, say the same."""
    if sorted(a.names) != sorted(b.names):
        return False
    return bool(np.allclose(np.sort(a.boxes, axis=0), np.sort(b.boxes, axis=0), atol=2))
