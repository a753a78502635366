"""A camera's frame as a file."""

import cv2

from trapd.errors import DeviceError
from trapdetect.lighting import Pixels

_QUALITY = 92


def encode(pixels: Pixels) -> bytes:
    done, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])
    if not done:
        raise DeviceError("the camera gave a frame that cannot be saved")
    return jpeg.tobytes()
