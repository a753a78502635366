"""A labelled set of photographs, whatever format it was read from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trapdetect.boxes import Floats, Indices, sides
from trapdetect.choices import Split
from trapdetect.errors import DatasetError, ImageError
from trapdetect.images import Frame, Scale, load_frame

IGNORE = -1  # the class of a region that is neither insect nor background
ANY_INSECT, OTHER_INSECT, MOTH = "insect", "other_insect", "moth"


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    path: Path
    size: tuple[int, int]  # upright width and height
    boxes: Floats  # in the upright photo's pixels
    names: tuple[str, ...]
    ignored: NDArray[np.bool_]  # `difficult` or `iscrowd`
    split: Split | None = None
    turned: bool = False  # the file is stored other than upright
    # Classes that its set does not name, each with the label that it has instead, if any.
    unsaid: Mapping[str, str | None] = field(default_factory=dict)

    def load(self, scale: Scale) -> Frame:
        try:
            return load_frame(self.path, scale)
        except ImageError as error:
            raise DatasetError(f"{self.path}: {error}") from None

    def class_ids(self, classes: tuple[str, ...]) -> Indices:
        labels = zip(self.names, self.ignored, strict=True)
        return np.array([IGNORE if skip else classes.index(n) for n, skip in labels], np.intp)

    @property
    def insects(self) -> list[str]:
        """The class of each label that is not ignored."""
        return [name for name, skip in zip(self.names, self.ignored, strict=True) if not skip]


@dataclass(frozen=True)
class Dataset:
    photos: list[LabelledPhoto]

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted({name for photo in self.photos for name in photo.insects}))

    @property
    def splits(self) -> dict[Split | None, Self]:
        """Those that have photos. `None` holds the photos of no split."""
        parts = {s: [photo for photo in self.photos if photo.split is s] for s in (*Split, None)}
        return {split: type(self)(photos) for split, photos in parts.items() if photos}

    def renamed(self, new_name: Callable[[str], str]) -> Self:
        return type(self)([replace(p, names=tuple(map(new_name, p.names))) for p in self.photos])

    def loosened(self, name: str, least: float) -> Self:
        """With each box of this class at least so many px on a side."""

        def boxes(photo: LabelledPhoto) -> Floats:
            short = (least - sides(photo.boxes)).clip(0) / 2 * np.equal(photo.names, name)[:, None]
            return np.asarray(photo.boxes + np.hstack([-short, short]), np.float32)

        return type(self)(
            [replace(p, boxes=boxes(p)) if name in p.names else p for p in self.photos]
        )

    def assigned(self, splits: Iterable[Split | None]) -> Self:
        pairs = zip(self.photos, splits, strict=True)
        return type(self)([replace(photo, split=split) for photo, split in pairs])
