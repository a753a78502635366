"""Finds insects in photographs of traps. Start with `Detector`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from trapdetect.errors import ImageError, ModelError, TrapdetectError

if TYPE_CHECKING:
    from trapdetect.detections import Detection, Detections
    from trapdetect.detector import Detector
    from trapdetect.drawing import annotate

__all__ = [
    "Detection",
    "Detections",
    "Detector",
    "ImageError",
    "ModelError",
    "TrapdetectError",
    "annotate",
]

# onnxruntime reports usage to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_HOMES = {
    "Detection": "detections",
    "Detections": "detections",
    "Detector": "detector",
    "annotate": "drawing",
}


def __getattr__(name: str) -> object:
    """Loads OpenCV and onnxruntime at first use, so that commands without them start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
