"""Times the detector on this machine, from a JPEG file to boxes."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from trapd.devices.simulated import weather
from trapd.devices.simulated.cards import SimulatedCards
from trapd.devices.simulated.drawing import YELLOW, draw
from trapd.errors import TrapError
from trapdetect.images import Scale, load_frame
from trapdetect.lighting import Pixels

MEGAPIXELS = 0.3, 3.1, 12.6, 18.0

# The kernel's figure for a child would include this process, from before the exec.
_WITH_PEAK = """
import atexit
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
{}"""


class ColdStart(NamedTuple):
    seconds: float
    megabytes: float


def timed(work: Callable[[], object], runs: int = 1) -> float:
    """The median, in seconds."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def at_every_size(photo: Path | None, folder: Path) -> dict[float, Path]:
    """JPEGs of the photo, or of a simulated card, by their megapixels."""
    picture = load_frame(photo, Scale(18_000_000, 1)).pixels if photo else _simulated_card()
    files = {size: folder / f"{size}.jpg" for size in MEGAPIXELS}
    for size, file in files.items():
        zoom = (size * 1e6 / picture[..., 0].size) ** 0.5
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=method)
        cv2.imwrite(str(file), resized, [cv2.IMWRITE_JPEG_QUALITY, 85])
    return files


def cold_detect(model: str, photo: Path) -> ColdStart:
    """Of `trapctl detect`, from the start of its process to its end."""
    program = "from trapd.cli import main; main()"
    return cold_start(sys.executable, program, "detect", str(photo), "--model", model, "--json")


def cold_start(python: str, program: str, *arguments: str) -> ColdStart:
    started = time.perf_counter()
    command = [python, "-P", "-c", _WITH_PEAK.format(program), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise TrapError(
            f"the cold start failed: {done.stderr.strip()[-300:] or 'is memory short?'}"
        )
    return ColdStart(time.perf_counter() - started, int(done.stdout.split()[-1]) / 1024)


def _simulated_card() -> Pixels:
    return weather.relight(draw(SimulatedCards().insects(23), YELLOW), np.random.default_rng(0))
