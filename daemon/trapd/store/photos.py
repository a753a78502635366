"""Photos on disk."""

import errno
import shutil
from datetime import UTC, datetime
from pathlib import Path

from trapd.store.files import write_whole

RESERVE_BYTES = 100_000_000  # left to the database, because counts matter more than photos


def save_photo(storage: Path, time: datetime, digest: str, suffix: str, data: bytes) -> str:
    """Returns the path within `storage`."""
    if shutil.disk_usage(storage).free - len(data) < RESERVE_BYTES:
        raise OSError(errno.ENOSPC, "the disk is nearly full")
    time = time.astimezone(UTC)
    name = f"photos/{time:%Y-%m-%d}/{time:%Y%m%dT%H%M%SZ}-{digest[:8]}{suffix}"
    write_whole(storage / name, data, storage / "photo.partial")
    return name
