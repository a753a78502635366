"""A picture of the trap that is small enough for a metered link."""

import cv2
import numpy as np

from trapd.markup import Markup
from trapdetect.images import Scale, load_frame

MAX_BYTES = 40_000

_SCALE = Scale(frame_pixels=720 * 540, px_per_mm=1)
_NEW_CATCH = (60, 20, 220)


def draw_preview(photo: bytes, markup: Markup, caption: str) -> bytes:
    picture = load_frame(photo, _SCALE).pixels
    extent = np.array(picture.shape[1::-1] * 2)
    for mark in markup.marks:
        if mark.name and mark.new:
            left, top, right, bottom = (extent * mark.box + (-2, -2, 2, 2)).astype(int).tolist()
            cv2.rectangle(picture, (left, top), (right, bottom), _NEW_CATCH, 2)
    framed = cv2.copyMakeBorder(picture, 0, 26, 0, 0, cv2.BORDER_CONSTANT, value=(32, 32, 32))
    where = 8, len(framed) - 8
    cv2.putText(framed, caption, where, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA)
    for quality in 70, 50, 35, 20, 10, 3:
        settings = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        if len(encoded := cv2.imencode(".jpg", framed, settings)[1]) <= MAX_BYTES:
            break
    return encoded.tobytes()
