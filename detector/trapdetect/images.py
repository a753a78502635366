"""Turns a file into upright pixels at the scale a model expects, in bounded memory."""

import math
import os
from dataclasses import dataclass

import cv2
import numpy as np

from trapdetect.errors import ImageError
from trapdetect.files import read_file
from trapdetect.formats import Header, read_header
from trapdetect.lighting import Pixels

MAX_JPEG_PIXELS = 210_000_000  # a JPEG shrinks while it is decoded
MAX_OTHER_PIXELS = 50_000_000
MAX_WORKING_PIXELS = 50_000_000
MIN_SIDE = 32

_MAX_ENLARGEMENT = 2.0  # more adds time and no detail
_MAX_WORKING_SIDE = 32_000  # OpenCV cuts close-ups by 16-bit coordinates
_JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    1: cv2.IMREAD_COLOR,
}

ImageSource = str | os.PathLike[str] | bytes | Pixels


@dataclass(frozen=True)
class Scale:
    """How large insects should look to a model."""

    frame_pixels: int  # a photo of a whole trap is brought to this area...
    px_per_mm: float  # ...or to this, where its size in the world is known

    def zoom(self, width: int, height: int, view_mm: float | None = None) -> float:
        """The factor for a photo whose longer side spans `view_mm`."""
        if view_mm is None:
            wanted = math.sqrt(self.frame_pixels / (width * height))
        else:
            wanted = self.px_per_mm * view_mm / max(width, height)
        most = min(_MAX_ENLARGEMENT, _MAX_WORKING_SIDE / max(width, height))
        if abs(wanted - 1) < 0.03:  # not worth the time and blur of resampling
            return min(1.0, most)
        return min(wanted, most, math.sqrt(MAX_WORKING_PIXELS / (width * height)))


@dataclass(frozen=True)
class Frame:
    """A photo at working scale, which remembers the size of the upright original."""

    pixels: Pixels  # BGR
    width: int
    height: int

    @property
    def zoom(self) -> tuple[float, float]:
        return self.pixels.shape[1] / self.width, self.pixels.shape[0] / self.height


def load_frame(source: ImageSource, scale: Scale, view_mm: float | None = None) -> Frame:
    if isinstance(source, np.ndarray):
        frame = _from_array(source)
    else:
        frame = _decode(source if isinstance(source, bytes) else read_file(source), scale, view_mm)
    zoom = scale.zoom(frame.width, frame.height, view_mm)
    size = max(round(frame.width * zoom), 1), max(round(frame.height * zoom), 1)
    return Frame(resize(frame.pixels, size), frame.width, frame.height)


def check_decodes(data: bytes) -> None:
    """Raise `ImageError` if `load_frame` would, at a fraction of the cost."""
    _decode(data, Scale(frame_pixels=1, px_per_mm=0), None)


def resize(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if size == pixels.shape[1::-1]:
        return pixels
    # Linear is several times faster than area, and does not alias until it skips pixels.
    method = cv2.INTER_LINEAR if 2 * size[0] >= pixels.shape[1] else cv2.INTER_AREA
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def _from_array(pixels: Pixels) -> Frame:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise ImageError(
            f"expected BGR bytes of shape (height, width, 3), not {pixels.dtype} {pixels.shape}"
        )
    height, width = pixels.shape[:2]
    _check_size(width, height, MAX_JPEG_PIXELS)
    return Frame(pixels, width, height)


def _decode(data: bytes, scale: Scale, view_mm: float | None) -> Frame:
    header = read_header(data)
    is_jpeg = header.format == "JPEG"
    _check_size(
        header.width, header.height, MAX_JPEG_PIXELS if header.streams else MAX_OTHER_PIXELS
    )
    zoom = scale.zoom(header.width, header.height, view_mm)
    reduction = next((r for r in _JPEG_REDUCTIONS if is_jpeg and r * zoom <= 1.03), 1)
    try:
        decoded = cv2.imdecode(np.frombuffer(data, np.uint8), _JPEG_REDUCTIONS[reduction])
    except cv2.error:
        decoded = None
    if decoded is None:
        raise ImageError(f"the {header.format} image is truncated or damaged")
    pixels = np.asarray(decoded, np.uint8)
    return Frame(pixels, *_upright_size(header, pixels))


def _upright_size(header: Header, upright: Pixels) -> tuple[int, int]:
    turned = (header.width > header.height) != (upright.shape[1] > upright.shape[0])
    return (header.height, header.width) if turned else (header.width, header.height)


def _check_size(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise ImageError(
            f"the image is too large: {width} x {height} px, "
            f"and the limit is {limit / 1e6:.0f} megapixels"
        )
    if min(width, height) < MIN_SIDE:
        raise ImageError(
            f"the image is too small: {width} x {height} px, and each side needs {MIN_SIDE}"
        )
