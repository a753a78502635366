"""Draws detections on their photograph."""

import cv2

from trapdetect.detections import Detections
from trapdetect.images import Frame
from trapdetect.lighting import Pixels

# BGR; each stands out on a yellow card and on a white sheet.
_COLOURS = [(200, 0, 200), (220, 90, 0), (0, 0, 220), (90, 130, 0), (0, 90, 200), (120, 40, 60)]
_UNCOUNTED = (130, 130, 130)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(frame: Frame, found: Detections) -> Pixels:
    """A copy of the frame with a box on each insect and the counts in a corner."""
    picture = frame.pixels.copy()
    colours = {name: _COLOURS[i % len(_COLOURS)] for i, name in enumerate(found.classes)}
    for name, _, box, counted in found.scaled(*frame.zoom):
        x1, y1, x2, y2 = map(round, box)
        colour, thickness = (colours[name], 2) if counted else (_UNCOUNTED, 1)
        cv2.rectangle(picture, (x1, y1), (x2, y2), colour, thickness)
    for row, (name, count) in enumerate(found.counts.items()):
        text, top = f"{name}: {count}", 56 * row
        (width, _), _ = cv2.getTextSize(text, _FONT, 1.3, 2)
        cv2.rectangle(picture, (0, top), (width + 24, top + 56), colours[name], cv2.FILLED)
        cv2.putText(picture, text, (12, top + 42), _FONT, 1.3, (255, 255, 255), 2, cv2.LINE_AA)
    return picture
