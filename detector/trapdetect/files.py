"""Finds the photographs among files and folders, and reads them."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from trapdetect.errors import ImageError

MAX_FILE_BYTES = 100_000_000

# Some cannot be read, but are listed so that they get an error and are not passed over in silence.
PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".avif"}


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """Files as given; folders searched in depth, in name order, with IMG_9 before IMG_10."""
    photos: dict[Path, None] = {}
    for path in paths:
        photos |= dict.fromkeys(
            sorted(_within(path), key=natural_order) if path.is_dir() else [path]
        )
    return list(photos)


def read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):
            raise ImageError("not an ordinary file")
        if found.st_size > MAX_FILE_BYTES:
            raise ImageError(
                f"the file is too large: {found.st_size / 1e6:.0f} MB, "
                f"and the limit is {MAX_FILE_BYTES / 1e6:.0f} MB"
            )
        return Path(path).read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read the file: {error.strerror}") from None


def natural_order(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", str(path).lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _within(folder: Path) -> Iterable[Path]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if not name.startswith(".") and os.path.splitext(name)[1].lower() in PHOTO_SUFFIXES:
                yield Path(parent, name)
    yield from (Path(error.filename) for error in unreadable)  # reading it will say why
