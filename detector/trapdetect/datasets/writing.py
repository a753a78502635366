"""Writes a dataset, with copies of its photos, into a new folder."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from trapdetect.choices import LabelFormat
from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.datasets.reading import FORMATS
from trapdetect.errors import DatasetError
from trapdetect.images import Scale


def write_dataset(dataset: Dataset, out: Path, label_format: LabelFormat) -> None:
    """The folder appears whole or not at all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise DatasetError(f"{out} already exists; give a new folder")
    writer = FORMATS[label_format]
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
        root, copies, taken = Path(scratch, "dataset"), [], set[str]()
        for photo in dataset.photos:
            folder = writer.photo_folder(root / (photo.split or ""))
            folder.mkdir(parents=True, exist_ok=True)
            copy = folder / f"{_free_stem(photo.path.stem, taken)}{photo.path.suffix}"
            _copy_upright(photo, copy)
            copies.append(replace(photo, path=copy))
        writer.write(Dataset(copies), root)
        root.replace(out)


def _free_stem(wanted: str, taken: set[str]) -> str:
    stem, copies = wanted, 1
    while stem.casefold() in taken:
        copies += 1
        stem = f"{wanted}-{copies}"
    taken.add(stem.casefold())
    return stem


def _copy_upright(photo: LabelledPhoto, copy: Path) -> None:
    """A photo with an EXIF rotation is saved upright, so that every tool agrees on its boxes."""
    if not photo.turned:
        shutil.copyfile(photo.path, copy)
        return
    pixels = photo.load(Scale(photo.size[0] * photo.size[1], 0)).pixels
    quality = [cv2.IMWRITE_JPEG_QUALITY, 98] if copy.suffix.lower() in (".jpg", ".jpeg") else []
    copy.write_bytes(cv2.imencode(copy.suffix, pixels, quality)[1].tobytes())
