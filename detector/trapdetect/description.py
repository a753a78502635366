"""What a model file says about itself, as JSON in its ONNX metadata."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from trapdetect.close_ups import CloseUps
from trapdetect.dyeing import Background
from trapdetect.errors import ModelError
from trapdetect.images import Scale
from trapdetect.tiling import Tiling

METADATA_KEY = "trapwatch"
FORMAT = 3  # 2 has no close-ups, and 1 no fixed tiles either


@dataclass(frozen=True)
class Description:
    name: str
    architecture: str
    precision: str
    classes: tuple[str, ...]
    thresholds: tuple[float, ...]  # the score from which each class is counted
    scale: Scale
    tiling: Tiling
    close_ups: CloseUps | None = None  # if it takes a second look
    background: Background | None = None  # if it knows only one

    def __post_init__(self) -> None:
        if not self.classes or len(self.classes) != len(self.thresholds):
            raise ValueError("each class needs one threshold")
        if not all(isinstance(name, str) and name.isprintable() and name for name in self.classes):
            raise ValueError("classes need plain names")
        if not all(0 < threshold < 1 for threshold in self.thresholds):
            raise ValueError("thresholds must lie between 0 and 1")
        if self.close_ups and min(self.thresholds) < self.close_ups.from_score:
            raise ValueError("no threshold may lie under the score that earns a second look")
        if min(self.scale.frame_pixels, self.scale.px_per_mm, self.tiling.stride) <= 0:
            raise ValueError("scale and stride must be positive")
        if not 0 <= 2 * self.tiling.margin < self.tiling.tile:
            raise ValueError("a tile must be wider than its margins")

    def to_json(self) -> str:
        """In the oldest format that can say it, since traps in the field are seldom upgraded."""
        said = {key: value for key, value in asdict(self).items() if value is not None}
        if not self.tiling.fixed:
            del said["tiling"]["fixed"]
        return json.dumps(
            {"format": 3 if self.close_ups else 2 if self.tiling.fixed else 1, **said}
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            said = json.loads(text)
            if said["format"] > FORMAT:
                raise ModelError(f"its format {said['format']} needs a newer Trapwatch")
            return cls(
                said["name"],
                said["architecture"],
                said["precision"],
                tuple(said["classes"]),
                tuple(said["thresholds"]),
                Scale(**said["scale"]),
                Tiling(**said["tiling"]),
                CloseUps(**said["close_ups"]) if "close_ups" in said else None,
                Background(said["background"]) if "background" in said else None,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"its description is damaged: {error}") from None
