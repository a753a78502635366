"""What a detector found."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trapdetect.boxes import Floats, Indices


class Detection(NamedTuple):
    name: str
    score: float
    box: tuple[float, float, float, float]
    counted: bool

    def as_dict(self) -> dict[str, Any]:
        return {
            "class": self.name,
            "score": round(self.score, 4),
            "box": [round(edge, 1) for edge in self.box],
            "counted": self.counted,
        }


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays, one row to an insect. Index it with a mask or row numbers, or iterate."""

    classes: tuple[str, ...]
    boxes: Floats  # x1, y1, x2, y2
    scores: Floats
    class_ids: Indices
    counted: NDArray[np.bool_]  # sure enough to count

    @property
    def counts(self) -> dict[str, int]:
        tally = np.bincount(self.class_ids[self.counted], minlength=len(self.classes))
        return dict(zip(self.classes, tally.tolist(), strict=True))

    def scaled(self, x: float, y: float) -> Self:
        return replace(self, boxes=self.boxes * np.array([x, y, x, y], np.float32))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Indices | NDArray[np.bool_] | slice) -> Self:
        arrays = self.boxes, self.scores, self.class_ids, self.counted
        return type(self)(self.classes, *(array[rows] for array in arrays))  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Detection]:
        arrays = self.class_ids, self.scores, self.boxes, self.counted
        for class_id, score, box, counted in zip(*(a.tolist() for a in arrays), strict=True):
            yield Detection(self.classes[class_id], score, tuple(box), counted)
