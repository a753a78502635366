"""Labelled pixels, as a network sees them."""

from dataclasses import dataclass

import numpy as np

from trapdetect.boxes import Floats, Indices
from trapdetect.datasets.labels import LabelledPhoto
from trapdetect.images import Scale
from trapdetect.lighting import Pixels, even_out


@dataclass(frozen=True)
class Sample:
    pixels: Pixels
    boxes: Floats
    class_ids: Indices


def prepare(photo: LabelledPhoto, classes: tuple[str, ...], scale: Scale) -> Sample:
    """The whole photo, scaled and evenly lit as it would be on a trap."""
    frame = photo.load(scale)
    boxes = photo.boxes * np.array(frame.zoom * 2, np.float32)
    return Sample(even_out(frame.pixels), boxes, photo.class_ids(classes))
