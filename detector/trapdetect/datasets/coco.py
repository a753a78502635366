"""COCO labels."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from trapdetect.datasets.labels import IGNORE, Dataset, LabelledPhoto
from trapdetect.errors import DatasetError


def read_coco(folder: Path, classes: tuple[str, ...] | None = None) -> Dataset:
    """Read every `annotations.json` under `folder`, numbering by `classes` if they are given."""
    files = sorted(folder.rglob("*annotations*.json"))
    if not files:
        raise DatasetError(f"{folder} holds no COCO labels (annotations.json)")
    labelled = {photo: labels for file in files for photo, labels in _read_file(file).items()}
    named = {name for labels in labelled.values() for name, _ in labels if name is not None}
    if not named:
        raise DatasetError(f"{folder}: no insect is labelled")
    classes = classes or tuple(sorted(named))
    if unknown := named - set(classes):
        raise DatasetError(f"{folder}: no training labels for {', '.join(sorted(unknown))}")
    photos = [
        LabelledPhoto(
            path,
            np.array([box for _, box in labels], np.float32).reshape(-1, 4),
            np.array([IGNORE if n is None else classes.index(n) for n, _ in labels], np.intp),
        )
        for path, labels in labelled.items()
    ]
    return Dataset(classes, photos)


def _read_file(file: Path) -> dict[Path, list[tuple[str | None, list[float]]]]:
    try:
        coco = json.loads(file.read_bytes())
        names = {category["id"]: _name(category, file) for category in coco["categories"]}
        paths = {image["id"]: file.parent / image["file_name"] for image in coco["images"]}
        labels: dict[Path, list[tuple[str | None, list[float]]]] = {p: [] for p in paths.values()}
        for label in coco["annotations"]:
            x, y, width, height = map(float, label["bbox"])
            if not (width > 0 and height > 0 and math.isfinite(x + y + width + height)):
                raise DatasetError(f"{file}: {label['bbox']} is not a box with an area")
            name = None if int(label.get("iscrowd") or 0) else names[label["category_id"]]
            labels[paths[label["image_id"]]].append((name, [x, y, x + width, y + height]))
    except KeyError as error:
        raise DatasetError(f"{file}: the key or id {error} is missing") from None
    except (OSError, ValueError, TypeError) as error:
        raise DatasetError(f"{file} is not a COCO file: {error}") from None
    return labels


def _name(category: dict[str, Any], file: Path) -> str:
    name = str(category["name"] or "").strip()
    if not name or not name.isprintable():
        raise DatasetError(f"{file}: category {category['id']} needs a plain name, not {name!r}")
    return name
