"""Counts on real photos in simulated light and card colours: python -m benchmarks.colours DATA."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from trapd.agronomy.report import add_up
from trapd.devices.jpeg import encode
from trapdetect import Detector
from trapdetect.files import find_photos
from trapdetect.lighting import Pixels


def lit(blue: float, green: float, red: float) -> Callable[[Pixels], Pixels]:
    return partial(cv2.transform, m=np.diag([blue, green, red]))


def on_a_card_of(colour: tuple[int, int, int], picture: Pixels) -> Pixels:
    """Each pixel takes as much of the new colour as it had of the yellow."""
    yellowness = cv2.subtract(picture[..., 1:].min(axis=2), picture[..., 0])
    card = np.median(picture[yellowness > 0.6 * np.percentile(yellowness, 90)], axis=0)
    change = (colour - card) / (card[1:].min() - card[0])
    return (picture + yellowness[..., None] * change).clip(0, 255).astype(np.uint8)


_INFRARED_LEAK = np.array([[0.5, 0.15, 0.15], [0, 0.55, 0.1], [0, 0.15, 0.85]])
CARDS = {
    "grow light": lit(0.9, 0.3, 1),
    "sodium lamp": lit(0.25, 0.6, 1),
    "amber lamp": lit(0.12, 0.7, 1),
    "no infrared filter": partial(cv2.transform, m=_INFRARED_LEAK),
    "blue card": partial(on_a_card_of, (210, 110, 20)),
    "white card": partial(on_a_card_of, (220, 220, 220)),
}
SHEETS = {"ultraviolet lamp": lit(1, 0.35, 0.35), "warm lamp": lit(0.5, 0.8, 1)}
TRIALS = {
    "yellow-cards/val": ("sticky-card", CARDS),
    "greenhouse/val": ("sticky-card", CARDS),
    "light-sheet/val": ("light-sheet", SHEETS),
    "glue-boards/val": ("glue-board", SHEETS),
}


def counts(detector: Detector, photos: list[Path], way: Callable[[Pixels], Pixels]) -> dict:
    return add_up(detector.detect(encode(way(cv2.imread(str(photo))))).counts for photo in photos)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name, (model, ways) in TRIALS.items():
        photos, dyeing, plain = find_photos([data / name]), Detector(model), Detector(model)
        plain.description = replace(plain.description, background=None)
        for label, way in ({"as taken": np.asarray} | ways).items():
            print(f"{name}, {label}:", counts(dyeing, photos, way))
            print("    without dyeing:", counts(plain, photos, way), flush=True)
