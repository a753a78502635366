"""Reads an image's size from its header, since OpenCV tells it only after allocating the pixels."""

import struct
from typing import NamedTuple

from trapdetect.errors import ImageError

_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SEQUENTIAL = {0xC0, 0xC1}
_JPEG_MAX_SEGMENTS = 10_000


class Header(NamedTuple):
    format: str
    width: int  # as stored, before any EXIF rotation
    height: int
    streams: bool = False  # it can be decoded without ever being held whole


def read_header(data: bytes) -> Header:
    if not data:
        raise ImageError("the file is empty")
    try:
        if data.startswith(b"\xff\xd8"):
            return _jpeg_header(data)
        if data.startswith(b"\x89PNG"):
            return Header("PNG", *struct.unpack_from(">II", data, 16))
        if data.startswith((b"II*\0", b"MM\0*")):
            return Header("TIFF", *_tiff_size(data))
    except (struct.error, KeyError):
        raise ImageError("the image is truncated or damaged: its header is incomplete") from None
    raise ImageError("not a JPEG, PNG or TIFF image")


def _jpeg_header(data: bytes) -> Header:
    at = 2
    for _ in range(_JPEG_MAX_SEGMENTS):
        lead, marker, length = struct.unpack_from(">BBH", data, at)
        if lead != 0xFF or marker == 0xFF:  # padding between segments
            at += 1
        elif marker in _JPEG_FRAME_MARKERS:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return Header("JPEG", width, height, streams=marker in _JPEG_SEQUENTIAL)
        else:
            at += 2 + length
    raise ImageError("the image is damaged: its header gives no size")


def _tiff_size(data: bytes) -> tuple[int, int]:
    order = "<" if data.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(order + "I", data, 4)
    (entries,) = struct.unpack_from(order + "H", data, directory)
    values = {}
    for at in range(directory + 2, directory + 2 + 12 * entries, 12):
        tag, kind = struct.unpack_from(order + "HH", data, at)
        (values[tag],) = struct.unpack_from(order + ("H" if kind == 3 else "I"), data, at + 8)
    return values[256], values[257]
