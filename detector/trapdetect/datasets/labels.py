"""A labelled set of photographs, whatever format it was read from."""

from dataclasses import dataclass
from pathlib import Path

from trapdetect.boxes import Floats, Indices

IGNORE = -1  # the class of a region that is neither insect nor background


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    boxes: Floats  # in the upright photo's pixels
    class_ids: Indices


@dataclass(frozen=True)
class Dataset:
    classes: tuple[str, ...]
    photos: list[LabelledPhoto]
