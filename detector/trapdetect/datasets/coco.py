"""COCO labels: one JSON file for many photos."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trapdetect.datasets.entries import (
    Entry,
    Label,
    Problems,
    class_name,
    flag,
    number,
    read_bytes,
    rotated,
    stated_size,
)
from trapdetect.datasets.folder import Folder
from trapdetect.datasets.labels import Dataset
from trapdetect.errors import DatasetError

_USUAL_NAME = re.compile("annotations|^instances|^result$", re.IGNORECASE)


def read(folder: Folder, problems: Problems) -> Iterator[Entry]:
    for file in folder.with_suffix(".json"):
        with problems.noted(file):
            content = read_bytes(file)
            if b'"annotations"' in content or _USUAL_NAME.search(file.stem):
                yield from _read_file(content, file, folder, problems)


def _read_file(content: bytes, file: Path, folder: Folder, problems: Problems) -> list[Entry]:
    try:
        coco = json.loads(content)
        if not isinstance(coco, dict):
            raise DatasetError("it is not a COCO file; export the labels as COCO, VOC or YOLO")
        names = {str(category["id"]): category["name"] for category in coco["categories"]}
        labels: dict[str, list[Label]] = {str(image["id"]): [] for image in coco["images"]}
        if len(labels) < len(coco["images"]) or len(names) < len(coco["categories"]):
            raise DatasetError("two images, or two categories, share an id")
        for position, label in enumerate(coco["annotations"], 1):
            with problems.noted(f"{file}, annotation {label.get('id', position)}"):
                labels[str(label["image_id"])].append(_label(label, names))
        entries = []
        for image in coco["images"]:
            with problems.noted(file):
                photo = folder.photo_named(image["file_name"], by=file)
                size = stated_size(image.get("width"), image.get("height"))
                entries.append(Entry(file, photo, labels[str(image["id"])], size))
    except KeyError as error:
        raise DatasetError(f"the key or id {error} is missing") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise DatasetError(f"it is not a COCO file: {error}") from None
    return entries


def _label(label: dict[str, Any], names: dict[str, object]) -> Label:
    if len(label["bbox"]) != 4:
        raise DatasetError("its bbox needs four numbers")
    x, y, width, height = map(number, label["bbox"])
    extras = label["attributes"] if isinstance(label.get("attributes"), dict) else {}
    ignored = any(map(flag, (label.get("iscrowd"), label.get("ignore"), extras.get("difficult"))))
    name = class_name(names[str(label["category_id"])])
    return Label(name, rotated((x, y, x + width, y + height), extras.get("rotation")), ignored)


def photo_folder(part: Path) -> Path:
    return part


def write(dataset: Dataset, root: Path) -> None:
    names = sorted({name for photo in dataset.photos for name in photo.names})
    categories = [{"id": index, "name": name} for index, name in enumerate(names, 1)]
    for split, part in dataset.splits.items():
        images: list[dict[str, object]] = []
        labels: list[dict[str, object]] = []
        for image_id, photo in enumerate(part.photos, 1):
            size = dict(zip(("width", "height"), photo.size, strict=True))
            images.append({"id": image_id, "file_name": photo.path.name, **size})
            for name, box, ignored in zip(photo.names, photo.boxes, photo.ignored, strict=True):
                x, y, width, height = (round(float(v), 2) for v in (*box[:2], *box[2:] - box[:2]))
                labels.append(
                    {
                        "id": len(labels) + 1,
                        "image_id": image_id,
                        "category_id": names.index(name) + 1,
                        "bbox": [x, y, width, height],
                        "area": round(width * height, 2),
                        "iscrowd": int(ignored),
                    }
                )
        coco = {"info": {}, "images": images, "categories": categories, "annotations": labels}
        (root / (split or "") / "annotations.json").write_text(json.dumps(coco))
