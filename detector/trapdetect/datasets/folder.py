"""The files of a dataset, and which photo a label file means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from trapdetect.choices import Split
from trapdetect.errors import DatasetError
from trapdetect.files import PHOTO_SUFFIXES, natural_order

MAX_FILES = 200_000

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["val", "valid", "validation"], Split.VAL),
    **dict.fromkeys(["test", "testing"], Split.TEST),
}
# `val`, `val2017`, CVAT's `obj_valid_data` and `instances_val`; but not `field-test-3`.
_SPLIT_NAME = re.compile(r"(?:obj_|instances_|annotations_)?([a-z]+)(?:20\d\d|_data|_annotations)?")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio adds it


def split_named(*names: str) -> Split | None:
    """The split that the first such folder or file name stands for."""
    words = (found[1] for name in names if (found := _SPLIT_NAME.fullmatch(name.lower())))
    return next((_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS), None)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = sorted(_walk(root), key=natural_order)
        self.photos = self.with_suffix(*PHOTO_SUFFIXES)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._by_stem[photo.stem.casefold()].append(photo)
        self._by_full_path = {os.path.abspath(photo): photo for photo in self.photos}
        self._photo_folders = {photo.parent for photo in self.photos}

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in suffixes]

    def folders_of(self, path: Path) -> tuple[str, ...]:
        return Path(os.path.relpath(path.parent, self.root)).parts

    def has_photo(self, stem: str) -> bool:
        return stem.casefold() in self._by_stem

    def photo_named(self, written: str, by: Path) -> Path:
        """The photo that the file `by` names, perhaps with a path from another computer."""
        path = PurePosixPath(written.strip().replace("\\", "/"))
        if os.path.isfile(beside := os.path.normpath(by.parent / path)):
            return self._by_full_path.get(os.path.abspath(beside), Path(beside))
        if not self.has_photo(path.stem):
            path = PurePosixPath(unquote(str(path)))
        stem = path.stem if path.suffix.lower() in PHOTO_SUFFIXES else path.name
        hints = *self.folders_of(by), by.stem, *path.parent.parts
        return self._nearest(stem, hints, path.suffix, by)

    def photo_for(self, label_file: Path) -> Path:
        """The photo with the label file's own stem."""
        return self._nearest(label_file.stem, self.folders_of(label_file), "", label_file)

    def _nearest(self, stem: str, hints: tuple[str, ...], suffix: str, by: Path) -> Path:
        if not self.has_photo(stem):
            stem = _UPLOAD_PREFIX.sub("", stem)
        split, ranked = split_named(*hints), defaultdict(list)
        for photo in self._by_stem.get(stem.casefold(), []):
            folders = self.folders_of(photo)
            own = split_named(*folders)
            # Cameras repeat their names, so labels among photos never mean another folder's.
            is_elsewhere = by.parent in self._photo_folders and by.parent not in photo.parents
            if not (is_elsewhere or (own and split and own is not split)):
                shared, others = len({*folders} & {*hints}), len({*folders} - {*hints})
                ranked[shared, -others, photo.stem == stem, photo.suffix == suffix].append(photo)
        if not ranked:
            raise DatasetError(f"there is no photo named {stem!r} in {self.root}")
        first, *rivals = ranked[max(ranked)]
        if rivals:
            raise DatasetError(f"it could mean {first} or {rivals[0]}; rename one of them")
        return first


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A place to write in, which becomes `out` whole or not at all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DatasetError(f"{out} already exists; give a new folder")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
        yield (root := Path(scratch, "dataset"))
        root.replace(out)


def _walk(root: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise DatasetError(f"cannot read {error.filename}: {error.strerror}")

    files, seen = [], set()
    for parent, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(Path(parent, name)) not in seen
        ]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        files += [path for path in paths if path.is_file()]
        if len(files) > MAX_FILES:
            raise DatasetError(f"{root} is over the limit of {MAX_FILES:,} files")
    return files
