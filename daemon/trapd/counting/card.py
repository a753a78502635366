"""All that a trap remembers of one card, tray load or night on the sheet."""

import io
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import cv2
import numpy as np

from trapd.counting.individuals import Individuals
from trapd.counting.view import View
from trapdetect.boxes import Floats, Indices
from trapdetect.detections import Detections


@dataclass(frozen=True, eq=False)
class Sighting:
    """One photo, as counting sees it."""

    time: datetime
    view: View
    found: Detections  # with the weak ones, which keep track of flickering insects and of specks
    thresholds: Floats  # for each class


@dataclass(frozen=True, eq=False)
class Card:
    individuals: Individuals
    view: View  # the last good photo...
    seen: datetime  # ...its time...
    clarity: float = 1.0  # ...and its contrast, against the best that the card has had lately
    photos: int = 1

    @property
    def witnesses(self) -> Indices:
        """The rows of the counted insects that the last good photo shows."""
        return np.flatnonzero(self.individuals.counted & (self.individuals.misses == 0))

    @property
    def boxes(self) -> Floats:
        """Of the witnesses."""
        return self.individuals.boxes[self.witnesses]

    def to_bytes(self) -> bytes:
        """A stored format: whatever changes it must go on reading this one."""
        arrays = {
            "classes": np.array(self.individuals.classes),
            "ink": cv2.imencode(".jpg", self.view.ink, [cv2.IMWRITE_JPEG_QUALITY, 80])[1],
            "colours": cv2.imencode(".png", self.view.colours)[1],
            "numbers": np.array([self.seen.timestamp(), self.clarity, self.photos]),
            **self.individuals.arrays(),
        }
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)  # type: ignore[arg-type]
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        ink, colours = (
            np.asarray(cv2.imdecode(arrays.pop(name), cv2.IMREAD_UNCHANGED), np.uint8)
            for name in ("ink", "colours")
        )
        seen, clarity, photos = arrays.pop("numbers").tolist()
        rows = len(arrays["boxes"])
        arrays = (
            Individuals.unruled(rows) | {"serials": np.arange(rows) + (int(seen) << 16)} | arrays
        )  # since 0.3
        individuals = Individuals(tuple(arrays.pop("classes").tolist()), **arrays)
        time = datetime.fromtimestamp(seen, UTC)
        return cls(individuals, View(ink, colours), time, clarity, int(photos))
