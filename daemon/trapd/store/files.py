"""Files that are whole or absent after a power cut, never half written."""

import os
from pathlib import Path


def write_whole(path: Path, data: bytes, partial: Path) -> None:
    """`partial` is overwritten, so that power cuts leave no litter."""
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("wb") as file:
        file.write(data)
    put_in_place(partial, path)
    for folder in new_folders:
        _sync(folder.parent)


def put_in_place(finished: Path, path: Path) -> None:
    _sync(finished)
    finished.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
