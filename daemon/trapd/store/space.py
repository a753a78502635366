"""Disk space, and a reserve of it that is given up to the database when all else is full."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_WANTED_FREE = 500_000_000  # bytes, or a tenth of a small disk
_RESERVE_SHARE = 1 / 16  # of that


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(_existing(folder)).free


def wanted_free(folder: Path) -> int:
    """Below this, old photos make way for new ones."""
    return min(_WANTED_FREE, shutil.disk_usage(_existing(folder)).total // 10)


def is_nearly_full(folder: Path) -> bool:
    return free_bytes(folder) < wanted_free(folder) / 2


def tend_reserve(folder: Path) -> None:
    reserve, size = folder / "reserve", int(wanted_free(folder) * _RESERVE_SHARE)
    with suppress(OSError):  # the trap works without it
        if free_bytes(folder) < size:
            reserve.unlink(missing_ok=True)
        elif not is_nearly_full(folder) and not (reserve.exists() and reserve.stat().st_size):
            with reserve.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, size)  # claims the space without writing it


def _existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.exists(path))
