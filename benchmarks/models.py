"""How good the bundled models are: python -m benchmarks.models DATA [PART...]."""

import argparse
import io
import json
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.harness import fed_trap, float_model
from benchmarks.timelines import RealCard
from trapd.agronomy.report import add_up
from trapd.devices.jpeg import encode
from trapd.devices.simulated import weather
from trapdetect import Detector
from trapdetect.datasets.reading import read_dataset
from trapdetect.files import find_photos
from trapdetect.training.exam import Exam

SETS = {
    "sticky-card": ["yellow-cards/val", "greenhouse/val", "evaluation-only/pi-cards"],
    "glue-board": ["glue-boards/val"],
    "light-sheet": ["light-sheet/val", "evaluation-only/light-night"],
}
# What must be done to a picture so that this EXIF orientation turns it upright again.
_STORED_AS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}


def precisions(data: Path) -> dict:
    """mAP50, count error and the insects counted, in INT8 and in fp32."""
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for model, sets in SETS.items():
            both = {"int8": Detector(model), "fp32": Detector(float_model(model, Path(scratch)))}
            for name in sets:
                exams = {k: Exam.sit(d, read_dataset(data / name)) for k, d in both.items()}
                results[name] = {precision: _figures(exam) for precision, exam in exams.items()}
    return results


def _figures(exam: Exam) -> list[float]:
    counted = sum(int(trial.found.counted.sum()) for trial in exam.trials)
    return [round(exam.scores.map50, 3), round(exam.scores.count_error, 3), counted]


def species(data: Path) -> dict:
    """What `sticky-card` counts on outdoor cards, where no glasshouse species is expected."""
    detector, sets = Detector(), ("yellow-cards/val", "evaluation-only/pi-cards")
    return {s: add_up(detector.detect(p).counts for p in find_photos([data / s])) for s in sets}


def individuals(data: Path) -> dict:
    """Real nights through the whole trap. Those first seen in an ignored region are left out."""
    results = {}
    for name, every in ("light-sheet/val", 25), ("evaluation-only/light-night", 1):
        labels = json.loads((data / name / "annotations.json").read_text())["annotations"]
        truth = len({label["track_id"] for label in labels if not label["iscrowd"]})
        photos, first_seen_ignored, last_called = read_dataset(data / name).photos, {}, {}
        with fed_trap("light-sheet", timedelta(seconds=every)) as trap:
            for photo in photos:
                trap.show(photo.path.read_bytes())
                regions = photo.boxes[photo.ignored] / (photo.size * 2)
                for mark in trap.markup.marks:
                    at = np.reshape(mark.box, (2, 2)).mean(axis=0)
                    inside = ((regions[:, :2] <= at) & (at <= regions[:, 2:])).all(axis=1).any()
                    first_seen_ignored.setdefault(mark.number, bool(inside))
                    last_called[mark.number] = mark.name
        counted = [number for number, called in last_called.items() if called]
        assert len(counted) == trap.total
        ignored = sum(first_seen_ignored[number] for number in counted)
        results[name] = {"truth": truth, "counted": trap.total - ignored, "ignored": ignored}
    return results


def sizes_and_orientations(data: Path, cards: int = 30) -> dict:
    """Each card's count at 12 MP and under each EXIF orientation, against its own."""
    detector, enlarged, turned = Detector(), [], []
    for photo in find_photos([data / "yellow-cards/val"])[:cards]:
        picture, own = cv2.imread(str(photo)), len(detector.detect(photo))
        large = cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        enlarged.append((own, len(detector.detect(encode(large)))))
        turned += [(own, len(detector.detect(_stored(picture, way)))) for way in _STORED_AS]
    return {"12 MP": _differences(enlarged), "EXIF": _differences(turned)}


def softer_photos(data: Path, model: str = "sticky-card", cards: int = 30) -> dict:
    """By what share the total changes, where the same catch is pictured a little less well."""
    ways = {
        "JPEG again": encode,
        "enlarged bilinearly": lambda picture: encode(cv2.resize(picture, None, fx=2, fy=2)),
        "moved half a pixel": lambda picture: weather.move(picture, 0.5, 0.5),
        "blurred by a pixel": lambda picture: cv2.GaussianBlur(picture, (0, 0), 1),
    }
    detector, own, totals = Detector(model), 0, Counter()
    for photo in find_photos([data / SETS[Path(model).stem][0]])[:cards]:
        picture = cv2.imread(str(photo))
        own += len(detector.detect(picture))
        totals.update({name: len(detector.detect(way(picture))) for name, way in ways.items()})
    return {name: round(total / own - 1, 3) for name, total in totals.items()}


def _stored(picture: np.ndarray, orientation: int) -> bytes:
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    stored = Image.fromarray(picture[..., ::-1]).transpose(_STORED_AS[orientation])
    stored.save(file, "JPEG", quality=100, subsampling=0, exif=exif)
    return file.getvalue()


def _differences(pairs: list[tuple[int, int]]) -> dict:
    own, other = np.transpose(pairs)
    apart = np.abs(other - own)
    return {
        "overall": round(float(apart.sum() / own.sum()), 3),
        "over_5%": [pair for pair, off in zip(pairs, apart / own, strict=True) if off > 0.05],
        "photos": len(pairs),
    }


def whiteflies(data: Path, photos: int = 10) -> dict:
    """Simulated histories of real glasshouse cards: are pale insects seen to arrive, once?"""
    rng, detector, found = np.random.default_rng(0), Detector(), Counter()
    for photo in read_dataset(data / "greenhouse/val").photos:
        card = RealCard.of(photo, detector)
        with fed_trap() as trap:
            for picture in card.filling(card.boxes, photos, rng):
                trap.show(picture)
        good = [summary for summary in trap.summaries if summary.new]
        changes = [c for summary in good for c in summary.adjustments if c.name == "whitefly"]
        dated = sum(s.new["whitefly"] for s in good) + sum(
            c.count for c in changes if not c.undated
        )
        undated = sum(s.undated["whitefly"] for s in good) + sum(
            c.count for c in changes if c.undated
        )
        found.update(labelled=photo.insects.count("whitefly"), dated=dated, undated=undated)
        found.update(cards=len({summary.card for summary in good}), unusable=photos - len(good))
    return dict(found)


PARTS = {
    f.__name__: f
    for f in (precisions, species, individuals, sizes_and_orientations, softer_photos, whiteflies)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        print(part, json.dumps(PARTS[part](arguments.data)), flush=True)
