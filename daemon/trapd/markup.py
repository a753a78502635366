"""The insects marked on a photo, by the model or by a person. Plain data, stored as JSON."""

import json
from dataclasses import dataclass
from typing import NamedTuple, Self

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the photo


class Mark(NamedTuple):
    number: int  # follows the insect from photo to photo; 0 for one that a person adds
    box: Box
    name: str | None  # what it counts as
    model_said: str | None = None
    score: float = 0
    new: bool = False  # caught in the day before the photo
    ruled: bool = False  # by a person


@dataclass(frozen=True)
class Markup:
    classes: tuple[str, ...]  # the model's; a person may name others
    region: Box  # the part of the photo that was searched
    marks: list[Mark]

    def to_json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        said = json.loads(text)
        marks = [Mark(number, tuple(box), *rest) for number, box, *rest in said["marks"]]
        return cls(tuple(said["classes"]), tuple(said["region"]), marks)
