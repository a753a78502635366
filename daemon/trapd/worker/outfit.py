"""What the worker is told once, and what it tells of a photo."""

from dataclasses import dataclass
from datetime import tzinfo

from trapd.devices.camera import CameraSettings
from trapd.tally import Kind, Quality


@dataclass(frozen=True)
class Outfit:
    kind: Kind
    zone: tzinfo
    camera: CameraSettings
    model: str
    threads: int | None
    sensor: str | None


@dataclass(frozen=True)
class Inspection:
    """Of a test photo."""

    width: int
    height: int
    quality: Quality
    sharpness: float | None  # None where nothing is on the card to judge it by
