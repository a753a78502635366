"""Photos on disk. Their names, relative to the storage folder, sort by time."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from trapd.store.files import write_whole


def save_photo(storage: Path, time: datetime, digest: str, suffix: str, data: bytes) -> str:
    time = time.astimezone(UTC)
    name = f"photos/{time:%Y-%m-%d}/{time:%Y%m%dT%H%M%SZ}-{digest[:8]}{suffix}"
    write_whole(storage / name, data, storage / "photo.partial")
    return name


def delete_photo(storage: Path, name: str) -> None:
    (storage / name).unlink(missing_ok=True)
    with suppress(OSError):  # it has other photos
        (storage / name).parent.rmdir()


def photos_on_disk(storage: Path) -> list[str]:
    """Only those that the trap itself has named."""
    found = storage.glob(f"photos/????-??-??/{'[0-9]' * 8}T{'[0-9]' * 6}Z-????????.???")
    return sorted(f"photos/{path.parent.name}/{path.name}" for path in found)


def digest_in_name(name: str) -> str:
    """Its first eight digits."""
    return Path(name).stem[-8:]


def time_in_name(name: str) -> datetime:
    return datetime.fromisoformat(name.rpartition("/")[2].partition("-")[0])
