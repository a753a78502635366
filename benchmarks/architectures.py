"""Times models against each other, file to boxes, taking turns on each photo.

python -m benchmarks.architectures PHOTOS MODEL...
"""

import sys
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed import timed
from trapdetect import Detector
from trapdetect.files import find_photos

if __name__ == "__main__":
    detectors = {model: Detector(model) for model in sys.argv[2:]}
    photos = find_photos([Path(sys.argv[1])])[::4]
    rounds = [[timed(partial(d.detect, photo)) for d in detectors.values()] for photo in photos]
    medians = [median(seconds) for seconds in zip(*rounds, strict=True)]
    for model, seconds in zip(detectors, medians, strict=True):
        print(f"{seconds * 1000:6.0f} ms {seconds / medians[0]:5.1f}x  {model}")
