"""EXIF orientation: how a photo's stored pixels are turned to show it upright."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from trapdetect.boxes import Floats
from trapdetect.choices import Exif
from trapdetect.files import read_file
from trapdetect.formats import read_header

_MIRRORED_IN_X, _MIRRORED_IN_Y = {2, 3, 6, 7}, {3, 4, 7, 8}  # after any swap of the axes


@dataclass(frozen=True)
class Orientation:
    stored_size: tuple[int, int]
    tag: int  # 1 to 8

    @classmethod
    def of(cls, photo: Path) -> Self:
        data = read_file(photo)
        header = read_header(data)
        tag = _tag(data, header.format)
        return cls((header.width, header.height), tag if tag in range(1, 9) else 1)

    @property
    def upright_size(self) -> tuple[int, int]:
        return self.stored_size[::-1] if self.tag >= 5 else self.stored_size

    def size_drawn_on(self, exif: Exif) -> tuple[int, int]:
        return self.upright_size if exif is Exif.FOLLOW else self.stored_size

    def upright(self, boxes: Floats) -> Floats:
        """Boxes that were drawn on the stored pixels, on the upright photo."""
        corners = boxes.reshape(-1, 2, 2)[..., :: -1 if self.tag >= 5 else 1]
        mirrored = self.tag in _MIRRORED_IN_X, self.tag in _MIRRORED_IN_Y
        corners = np.where(mirrored, self.upright_size - corners, corners)
        return np.sort(corners, axis=1).reshape(-1, 4)


def _tag(data: bytes, kind: str) -> int:
    """From EXIF alone, as OpenCV has it. Pillow's `getexif` would also believe XMP."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind == "TIFF":
                tags = TiffImagePlugin.TiffImageFile(io.BytesIO(data)).tag_v2
                return int(tags[ExifTags.Base.Orientation])
            reader = (
                JpegImagePlugin.JpegImageFile if kind == "JPEG" else PngImagePlugin.PngImageFile
            )
            exif = Image.Exif()
            exif.load(reader(io.BytesIO(data)).info["exif"])
            return int(exif[ExifTags.Base.Orientation])
    except Exception:  # absent, or malformed in any of Pillow's many ways
        return 1
