"""Photos on disk: whole or absent, never half written."""

import errno
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

RESERVE_BYTES = 100_000_000  # left to the database, because counts matter more than photos


def save_photo(storage: Path, time: datetime, digest: str, suffix: str, data: bytes) -> str:
    """Returns the path within `storage`."""
    if shutil.disk_usage(storage).free - len(data) < RESERVE_BYTES:
        raise OSError(errno.ENOSPC, "the disk is nearly full")
    time = time.astimezone(UTC)
    name = f"photos/{time:%Y-%m-%d}/{time:%Y%m%dT%H%M%SZ}-{digest[:8]}{suffix}"
    path = storage / name
    is_new_day = not path.parent.exists()
    path.parent.mkdir(parents=True, exist_ok=True)

    partial = storage / "photo.partial"  # one name, so that power cuts leave no litter
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    for folder in path.parents[: 3 if is_new_day else 1]:
        _sync(folder)
    return name


def _sync(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
