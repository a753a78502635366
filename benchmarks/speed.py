"""Our speed against the reference detector's, in one run: make speed PHOTOS=DIR.

They take turns on each photo, so that whatever else the machine does slows all alike.
"""

import argparse
import os
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from benchmarks.harness import fed_trap, float_model
from trapd.devices.jpeg import encode
from trapd.devices.simulated import weather
from trapd.devices.simulated.drawing import YELLOW, Insect, draw
from trapd.stopwatch import at_every_size, cold_detect, cold_start, timed
from trapdetect import Detector
from trapdetect.files import find_photos

HERE = Path(__file__).parent
PYTHON = str(HERE.parent / ".venv-reference/bin/python")
OFFLINE = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
# Its warm-up only imports torchvision, which does not load beside a CPU-only torch.
ULTRALYTICS = """import sys, ultralytics.nn.autobackend
ultralytics.nn.autobackend.AutoBackend.warmup = lambda *_, **__: None
ultralytics.YOLO(sys.argv[1])(sys.argv[2], imgsz=2048)"""


def against_the_reference(photos: list[Path], threads: int, scratch: Path) -> None:
    rng, seconds = np.random.default_rng(0), defaultdict(list)
    models = {"fp32": float_model("sticky-card", scratch), "INT8": "sticky-card"}
    ours = {precision: Detector(model, threads=threads) for precision, model in models.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": scratch}
    with (
        subprocess.Popen([PYTHON, HERE / "reference.py", str(threads)], **pipes) as reference,
        fed_trap(settings=f"[detector]\nthreads = {threads}") as trap,
    ):
        for photo in photos:
            print(photo.resolve(), file=reference.stdin, flush=True)
            for precision, took in zip(ours, reference.stdout.readline().split(), strict=True):
                seconds[f"YOLO11n {precision}"].append(float(took))
            for precision, detector in ours.items():
                seconds[f"sticky-card {precision}"].append(timed(partial(detector.detect, photo)))
            card = cv2.imread(str(photo))
            for name, picture in {
                "whole cycle, a changed card": card,
                "whole cycle, shaken and relit": weather.relight(weather.shake(card, rng), rng),
                "whole cycle, after a bump": weather.move(card, 150, 40, 6),
            }.items():
                seconds[name].append(timed(partial(trap.show, encode(picture))))
    fp32, int8 = (median(seconds[f"YOLO11n {precision}"]) for precision in ours)
    for name, took in ((name, median(times)) for name, times in seconds.items()):
        print(f"{name:32}{took * 1000:6.0f} ms {fp32 / took:5.1f}x fp32 {int8 / took:5.1f}x INT8")


def from_a_cold_start(photo: Path, scratch: Path) -> None:
    large = at_every_size(photo, scratch)[12.6]
    for name, start in {
        "Ultralytics": partial(
            cold_start, PYTHON, ULTRALYTICS, f"{scratch}/yolo11n.pt", str(large)
        ),
        "trapctl detect": partial(cold_detect, "sticky-card", large),
    }.items():
        seconds, megabytes = sorted(start() for _ in range(3))[1]
        print(f"{name + ', cold, 12.6 MP':32}{seconds * 1000:6.0f} ms {megabytes:5.0f} MB")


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
    parser.add_argument("photos", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    cv2.setNumThreads(arguments.threads)
    cards = find_photos([arguments.photos])
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(OFFLINE, YOLO_CONFIG_DIR=folder)  # or Ultralytics reports its use
        against_the_reference(cards, arguments.threads, Path(folder))
        if arguments.threads == os.cpu_count():
            from_a_cold_start(cards[len(cards) // 2], Path(folder))
            by_crowd(arguments.threads)
