"""What the capture cycle and a camera tell each other."""

from dataclasses import dataclass, field
from typing import Any

from trapd.tally import Source


@dataclass(frozen=True)
class Shot:
    data: bytes  # an image file
    origin: str | None = None  # where it came from, if it was a file before


@dataclass(frozen=True)
class CameraSettings:
    """The config's [camera], as plain data for the worker process."""

    source: Source = Source.PICAMERA2
    device: int | str = 0
    resolution: tuple[int, int] | None = None
    focus_mm: float | None = None
    view_mm: float | None = None
    region: tuple[float, float, float, float] = (0, 0, 1, 1)
    seed: int = 0


@dataclass
class Held:
    """What keeps one photo like the last. It outlives the process that had the camera."""

    brightness: float | None = None  # when the controls were locked; None has them found anew
    lens: float | None = None  # dioptres
    controls: dict[Any, Any] = field(default_factory=dict)
