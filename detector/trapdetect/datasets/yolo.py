"""YOLO labels, in Ultralytics' layout or Darknet's: a text file for each photo."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from trapdetect.boxes import centres, sides
from trapdetect.datasets.entries import (
    Entry,
    Label,
    Problems,
    class_name,
    number,
    read_bytes,
    read_lines,
)
from trapdetect.datasets.folder import Folder
from trapdetect.datasets.labels import Dataset
from trapdetect.errors import DatasetError

_NAME_FILES = "classes.txt", "*.yaml", "*.yml", "*.names", "_darknet.labels"
_LABEL_LINE = re.compile(r"\d+(\.0+)?([\s,;]+[\d.,]+){4}")
_ROUNDING = 0.05  # how far past the photo's edge a share may lie
_MAX_SETTINGS_BYTES = 100_000


class _Classes(NamedTuple):
    file: Path
    names: dict[int, str]
    first_blank: int | None = None  # the id of an empty line among the names


def read(folder: Folder, problems: Problems) -> Iterator[Entry]:
    # Given `val/`, its class names are often a level up.
    top = folder.root.resolve().parent
    classes_for = cache(lambda parent: _find_classes(parent.resolve(), top))
    used: dict[Path, set[str]] = defaultdict(set)  # by folder
    for file in folder.with_suffix(".txt"):
        with problems.noted(file):
            if folder.has_photo(file.stem) or _holds_boxes(file):
                photo, labels = folder.photo_for(file), []
                for line_number, line in read_lines(file):
                    classes = classes_for(file.parent)
                    with problems.noted(f"{file}, line {line_number}"):
                        labels.append(_label(line, classes))
                used[file.parent] |= {label.name for label in labels}
                yield Entry(file, photo, labels, in_shares=True)
    for classes, names in ((classes_for(parent), names) for parent, names in used.items() if names):
        ids = {class_id for class_id, name in classes.names.items() if name in names}
        # labelImg numbers an empty line and others do not. A label with its number settles it.
        if (blank := classes.first_blank) is not None and blank not in ids and blank < max(ids):
            problems.errors.append(
                f"{classes.file}, line {blank + 1}: it is unclear whether this empty line is a "
                "class; delete it, or give it a name"
            )


def _holds_boxes(file: Path) -> bool:
    """Notes and lists lie among the labels, but labels without their photo are an error."""
    try:
        return any(_LABEL_LINE.match(line) for _, line in read_lines(file)[:1])
    except DatasetError:
        return False


def _label(line: str, classes: _Classes) -> Label:
    fields = re.split(r"\s*;\s*|,?\s+" if re.search(r"[\s;]", line) else ",", line.rstrip(",;"))
    class_id, *values = map(number, fields)
    if len(values) in (4, 5):  # the fifth is a confidence, or a track
        x, y, width, height = values = values[:4]
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif len(values) >= 6 and len(values) % 2 == 0:  # an outline
        box = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    else:
        raise DatasetError(f"expected a class and four numbers, not {len(fields)} values")
    if class_id not in classes.names:
        raise DatasetError(
            f"there is no class {class_id:g}: {classes.file} lists {len(classes.names)}, "
            "numbered from 0. Was that file overwritten?"
        )
    if not all(-_ROUNDING <= value <= 1 + _ROUNDING for value in values):
        raise DatasetError("its numbers must be shares of the photo's sides, from 0 to 1")
    return Label(classes.names[int(class_id)], box)


def _find_classes(folder: Path, top: Path) -> _Classes:
    for parent in folder, *folder.parents:
        files = (file for name in _NAME_FILES for file in parent.glob(_any_case(name)))
        found = [classes for file in sorted(files) if (classes := _read_classes(file)).names]
        for other in found[1:]:
            if other.names != found[0].names:
                raise DatasetError(f"{found[0].file} and {other.file} list other classes")
        if found:
            return found[0]
        if parent == top:
            break
    raise DatasetError("its classes have no names; add a classes.txt or a data.yaml")


def _any_case(pattern: str) -> str:
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)


def _read_classes(file: Path) -> _Classes:
    blank = None
    try:
        if file.suffix.lower() in (".yaml", ".yml"):
            listed = read_settings(file).get("names") or []
        else:
            lines = read_lines(file)
            listed = [line for _, line in lines]
            blank = next((i for i, (at, _) in enumerate(lines) if at != i + 1), None)
        if not isinstance(listed, list | dict):
            raise DatasetError("`names` must be a list")
        numbered = listed.items() if isinstance(listed, dict) else enumerate(listed)
        return _Classes(file, {int(number(key)): class_name(name) for key, name in numbered}, blank)
    except DatasetError as error:
        raise DatasetError(f"{file}: {error}") from None


def read_settings(file: Path) -> dict[str, Any]:
    """A data.yaml, with every value as text, so that a class called `no` keeps its name."""
    try:
        if file.stat().st_size > _MAX_SETTINGS_BYTES:
            raise DatasetError(f"it is over the limit of {_MAX_SETTINGS_BYTES // 1000} kB")
        settings = yaml.load(read_bytes(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise DatasetError(f"its YAML is damaged: {' '.join(str(error).split())}") from None
    return {k.lower(): v for k, v in settings.items()} if isinstance(settings, dict) else {}


def photo_folder(part: Path) -> Path:
    return part / "images"


def write(dataset: Dataset, root: Path) -> None:
    """YOLO cannot mark a box as ignored, so those are left out."""
    classes = dataset.classes
    for photo in dataset.photos:
        boxes = photo.boxes[~photo.ignored].astype(float)
        shares = np.hstack([centres(boxes), sides(boxes)]) / (photo.size * 2)
        file = photo.path.parents[1] / "labels" / f"{photo.path.stem}.txt"
        file.parent.mkdir(exist_ok=True)
        rows = np.column_stack([[classes.index(name) for name in photo.insects], shares])
        np.savetxt(file, rows, "%d %.6f %.6f %.6f %.6f")
    folders: dict[str, list[str]] = defaultdict(list)
    for split in dataset.splits:
        folders[str(split or "train")].append(photo_folder(Path(split or "")).as_posix())
    listed = {split: paths if paths[1:] else paths[0] for split, paths in folders.items()}
    settings = yaml.safe_dump(listed | {"names": list(classes)}, allow_unicode=True)
    (root / "data.yaml").write_text(settings, encoding="utf-8")
