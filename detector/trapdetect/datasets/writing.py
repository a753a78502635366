"""Writes a dataset, with copies of its photos, into a new folder."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2

from trapdetect.choices import LabelFormat
from trapdetect.datasets.folder import new_folder
from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.datasets.reading import FORMATS
from trapdetect.images import Scale


def write_dataset(dataset: Dataset, out: Path, label_format: LabelFormat) -> None:
    writer = FORMATS[label_format]
    with new_folder(out) as root:
        copies, taken = [], set[str]()
        for photo in dataset.photos:
            folder = writer.photo_folder(root / (photo.split or ""))
            folder.mkdir(parents=True, exist_ok=True)
            copy = folder / f"{_free_stem(photo.path.stem, taken)}{photo.path.suffix}"
            _copy_upright(photo, copy)
            copies.append(replace(photo, path=copy))
        writer.write(Dataset(copies), root)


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
