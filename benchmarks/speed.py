"""Our speed against the reference detector's, in one run: make speed PHOTOS=DIR.

The two take turns on each photo, so that whatever else the machine does slows both alike.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from benchmarks.harness import fed_trap
from trapd.devices.jpeg import encode
from trapd.devices.simulated import weather
from trapd.devices.simulated.drawing import YELLOW, Insect, draw
from trapdetect import Detector
from trapdetect.files import find_photos

HERE = Path(__file__).parent
REFERENCE = [HERE.parent / ".venv-reference/bin/python", HERE / "reference.py"]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def against_the_reference(photos: list[Path], threads: int) -> None:
    rng, detector = np.random.default_rng(0), Detector(threads=threads)
    seconds = defaultdict(list)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*REFERENCE, str(threads)], **pipes) as reference,
        fed_trap(settings=f"[detector]\nthreads = {threads}") as trap,
    ):
        for photo in photos:
            print(photo.resolve(), file=reference.stdin, flush=True)
            seconds["YOLO11n fp32, file to boxes"].append(float(reference.stdout.readline()))
            seconds["sticky-card, file to boxes"].append(timed(partial(detector.detect, photo)))
            card = cv2.imread(str(photo))
            for name, picture in {
                "whole cycle, a changed card": card,
                "whole cycle, shaken and relit": weather.relight(weather.shake(card, rng), rng),
                "whole cycle, after a bump": weather.move(card, 150, 40, 6),
            }.items():
                seconds[name].append(timed(partial(trap.show, encode(picture))))
    base = median(next(iter(seconds.values())))
    for name, times in seconds.items():
        print(f"{name:34}{median(times) * 1000:6.0f} ms {base / median(times):5.1f}x")


def by_photo_size(photo: Path, threads: int) -> None:
    detector, card = Detector(threads=threads), cv2.imread(str(photo))
    for megapixels in 0.3, 3.1, 12.6, 18, 120:
        zoom = (megapixels * 1e6 / card[..., 0].size) ** 0.5
        with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
            cv2.imwrite(
                file.name, cv2.resize(card, None, fx=zoom, fy=zoom), [cv2.IMWRITE_JPEG_QUALITY, 85]
            )
            took = median(timed(partial(detector.detect, file.name)) for _ in range(5))
            count = len(detector.detect(file.name))
        print(f"detect at {megapixels:5} MP {took * 1000:6.0f} ms, {count} insects")


def by_crowd(threads: int) -> None:
    """Simulated cards of one size, as crowded as flies can be while the detector parts them."""
    rng = np.random.default_rng(0)
    spots = rng.permutation(np.mgrid[30:2020:24, 30:1510:24].reshape(2, -1).T)
    for crowd in 50, 500, 2500, 5000:
        flies = [
            Insect(n, *spot + rng.normal(0, 1.5, 2), 22, rng.uniform(0, 7))
            for n, spot in enumerate(spots[:crowd])
        ]
        card = draw(flies, YELLOW)
        frames = [encode(weather.relight(weather.shake(card, rng), rng)) for _ in range(8)]
        with fed_trap(settings=f"[detector]\nthreads = {threads}") as trap:
            took = median(timed(partial(trap.show, frame)) for frame in frames)
        print(f"cycle with {crowd:5} insects {took * 1000:6.0f} ms, {trap.total} counted")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of 1536 x 2048 cards")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    cv2.setNumThreads(arguments.threads)
    cards = find_photos([arguments.photos])
    against_the_reference(cards, arguments.threads)
    by_photo_size(cards[len(cards) // 2], arguments.threads)
    by_crowd(arguments.threads)
