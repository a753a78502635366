"""Labelled pixels, as a network sees them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from trapdetect.boxes import Floats, Indices
from trapdetect.datasets.labels import LabelledPhoto
from trapdetect.images import Scale
from trapdetect.lighting import Pixels, even_out

NO_LABEL = -2


@dataclass(frozen=True)
class Sample:
    pixels: Pixels
    boxes: Floats
    class_ids: Indices
    unsaid: Mapping[int, int] = field(default_factory=dict)  # as in a `LabelledPhoto`


class Shelf:
    """Keeps samples' pixels in a folder, so that memory does not limit their number."""

    def __init__(self, samples: Iterable[Sample], folder: Path) -> None:
        self._folder = folder
        self.labels: list[Sample] = []  # without their pixels
        folder.mkdir(parents=True, exist_ok=True)
        for index, sample in enumerate(samples):
            np.save(folder / f"{index}.npy", sample.pixels)
            self.labels.append(replace(sample, pixels=np.empty(0, np.uint8)))

    def __getitem__(self, index: int) -> Sample:
        return replace(self.labels[index], pixels=self._mapped(index))

    @lru_cache(256)  # noqa: B019 (mapping anew costs page faults; each map holds a file open)
    def _mapped(self, index: int) -> Pixels:
        return np.asarray(np.load(self._folder / f"{index}.npy", mmap_mode="r"))


def prepare(photo: LabelledPhoto, classes: tuple[str, ...], scale: Scale) -> Sample:
    """The whole photo, scaled and evenly lit as it would be on a trap, but never dyed."""
    frame = photo.load(scale)
    boxes = photo.boxes * np.array(frame.zoom * 2, np.float32)
    unsaid = {
        classes.index(name): classes.index(instead) if instead else NO_LABEL
        for name, instead in photo.unsaid.items()
    }
    return Sample(even_out(frame.pixels), boxes, photo.class_ids(classes), unsaid)
