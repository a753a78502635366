"""Simulated histories of real cards: what is labelled or detected is painted out, then revealed."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from trapd.devices.simulated import weather
from trapdetect import Detector
from trapdetect.boxes import iou
from trapdetect.datasets.labels import LabelledPhoto
from trapdetect.lighting import Pixels

FOG_CHANCE = BUMP_CHANCE = 0.08


@dataclass(frozen=True)
class RealCard:
    photo: Pixels
    bare: Pixels
    boxes: np.ndarray  # x1, y1, x2, y2, and 1 if it is labelled

    @classmethod
    def of(cls, labelled: LabelledPhoto, detector: Detector) -> "RealCard":
        """Turned upright, as every card is for one fixed camera."""
        photo = cv2.imread(str(labelled.path))
        found = detector.detect(photo).boxes
        unlabelled = found[iou(found[:, None], labelled.boxes).max(axis=1, initial=0) < 0.1]
        boxes = np.concatenate([np.insert(labelled.boxes, 4, 1, 1), np.insert(unlabelled, 4, 0, 1)])
        boxes = boxes.round().astype(int).clip(0)
        if photo.shape[1] > photo.shape[0]:
            photo, boxes = cv2.transpose(photo), boxes[:, [1, 0, 3, 2, 4]]
        paper = cv2.resize(cv2.medianBlur(photo[::4, ::4], 41), photo.shape[1::-1])
        bare = photo.copy()
        for x1, y1, x2, y2, _ in boxes:
            bare[y1:y2, x1:x2] = paper[y1:y2, x1:x2]
        return cls(photo, bare, boxes)

    def showing(self, boxes: np.ndarray) -> Pixels:
        picture = self.bare.copy()
        for x1, y1, x2, y2, _ in boxes:
            picture[y1:y2, x1:x2] = self.photo[y1:y2, x1:x2]
        return picture

    def filling(self, boxes: np.ndarray, photos: int, rng: Generator) -> Iterator[Pixels]:
        """`boxes` arrive at random; the last two photos add none. The first is never fogged."""
        arrival = rng.integers(0, photos - 2, len(boxes))
        bump = np.zeros(3)
        for photo in range(photos):
            if rng.random() < BUMP_CHANCE:
                bump = rng.uniform(-1, 1, 3) * (80, 25, 3)
            picture = self.showing(boxes[arrival <= photo])
            picture = weather.move(picture, *(bump + rng.normal(0, (5, 5, 0.3))))
            if 0 < photo < photos - 1 and rng.random() < FOG_CHANCE:
                picture = weather.fog(picture, rng.uniform(0.2, 0.95))
            yield weather.relight(picture, rng)
