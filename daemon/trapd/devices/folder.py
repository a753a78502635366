"""A folder that stands in for a camera: each capture takes the next photo not yet taken."""

import logging
from collections.abc import Container
from pathlib import Path

from trapd.devices.camera import Shot
from trapd.errors import DeviceError, NoPhotoError
from trapd.text import printable
from trapdetect import ImageError
from trapdetect.files import find_photos, read_file

log = logging.getLogger(__name__)


class FolderCamera:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._broken: dict[Path, tuple[int, float] | None] = {}
        self._last: Path | None = None

    def capture(self, taken: Container[str | None]) -> Shot:
        if not self._folder.is_dir():
            raise DeviceError(f"camera.folder: {self._folder} is not a folder")
        for path in find_photos([self._folder]):
            origin = printable(path.relative_to(self._folder))
            if origin in taken:
                continue
            version = _version(path)
            # A file that was still being copied gets another try once it has changed.
            if path in self._broken and self._broken[path] == version:
                continue
            try:
                data = read_file(path)
            except ImageError as error:
                log.error("skipped %s: %s", path, error)
                self._broken[path] = version
            else:
                self._last = path
                return Shot(data, origin)
        raise NoPhotoError(f"every photo in {self._folder} has been taken")

    def reject(self) -> None:
        """Move on even if it could not be stored."""
        if self._last:
            self._broken[self._last] = _version(self._last)


def _version(path: Path) -> tuple[int, float] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_size, found.st_ctime
