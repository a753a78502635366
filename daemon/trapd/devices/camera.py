"""What the capture cycle needs from a camera."""

from dataclasses import dataclass
from typing import Protocol

import cv2

from trapd.errors import DeviceError
from trapdetect.lighting import Pixels

_JPEG_QUALITY = 92


@dataclass(frozen=True)
class Shot:
    data: bytes  # an image file
    origin: str | None = None  # where it came from, if it was a file before

    @classmethod
    def of(cls, pixels: Pixels) -> "Shot":
        done, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        if not done:
            raise DeviceError("the camera gave a frame that cannot be saved")
        return cls(jpeg.tobytes())


class Camera(Protocol):
    def capture(self) -> Shot: ...

    def reject(self) -> None:
        """The last shot was no use: do what may make the next one better."""

    def close(self) -> None: ...
