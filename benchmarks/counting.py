"""How well the trap counts each insect once: python -m benchmarks.counting DATA [PART...]."""

import argparse
import json
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import START, catch, fed_trap
from benchmarks.timelines import RealCard
from trapd.counting.card import Sighting
from trapd.counting.observe import History, observe
from trapd.counting.view import View
from trapd.devices.camera import CameraSettings
from trapd.devices.simulated import weather
from trapd.devices.simulated.camera import simulated_frame
from trapd.devices.simulated.cards import SimulatedCards
from trapd.devices.simulated.drawing import HEIGHT, WIDTH
from trapd.devices.simulated.nights import SimulatedNight
from trapd.tally import Kind
from trapdetect import Detections, Detector
from trapdetect.datasets.reading import read_dataset


def timelines(data: Path, cards: int = 30, photos: int = 12, seed: int = 0) -> dict:
    """One trap sees the cards in turn. Every third is shown as two, which differ only in catch."""
    rng, detector = np.random.default_rng(seed), Detector()
    own = last = labelled = 0
    seen, truth = [], []
    with fed_trap() as trap:
        for number, photo in enumerate(read_dataset(data / "yellow-cards/val").photos[:cards]):
            card = RealCard.of(photo, detector)
            loads = np.array_split(rng.permutation(card.boxes), 2 if number % 3 == 2 else 1)
            for load, boxes in enumerate(loads):
                for picture in card.filling(boxes, photos, rng):
                    trap.show(picture)
                    seen.append(len(detector.detect(picture)))
                    truth.append((number, load))
                last += seen[-1]
                own += len(detector.detect(card.showing(boxes)))
                labelled += int(boxes[:, 4].sum())

    good = [(s.card, t) for s, t in zip(trap.summaries, truth, strict=True) if s.quality == "good"]
    changes = [(a != b, was != now) for (a, was), (b, now) in pairwise(good)]
    return {
        "photos": len(truth),
        "unusable": len(truth) - len(good),
        "detector_on_final_cards": own,
        "detector_on_last_photos": last,  # the same cards, but shaken and relit
        "labelled": labelled,
        "trapwatch": trap.total,
        "summing_photos": sum(seen),
        "summing_increases": sum(max(b - a, 0) for a, b in pairwise([0, *seen])),
        "card_changes": len(set(truth)) - 1,
        "missed": changes.count((False, True)),
        "invented": changes.count((True, False)),
    }


def unchanged(data: Path, cards: int = 5, photos: int = 200, seed: int = 0) -> dict:
    """For each card: its count in the first photo, and what all later photos add."""
    rng, results = np.random.default_rng(seed), {}
    for photo in read_dataset(data / "yellow-cards/val").photos[1::6][:cards]:
        card = cv2.imread(str(photo.path))
        with fed_trap() as trap:
            for _ in range(photos):
                trap.show(weather.relight(weather.shake(card, rng), rng))
        first = catch(trap.summaries[0])
        results[photo.path.stem] = {"first": first, "added": trap.total - first}
    return results


def empty_card(data: Path) -> dict:
    with fed_trap() as trap:
        for photo in sorted((data / "evaluation-only/pi-empty-card").glob("*.jpg")):
            trap.show(photo.read_bytes())
    usable = [summary.card for summary in trap.summaries if summary.quality == "good"]
    return {"catch": trap.total, "usable": len(usable), "cards": len(set(usable))}


def simulated_trap(_: Path, photos: int = 96) -> dict:
    results = {}
    for kind in Kind.STICKY, Kind.LIGHT_TRAY:
        with fed_trap(kind) as trap:
            for number in range(photos):
                trap.show(simulated_frame(kind, CameraSettings(seed=7), number))
        truth = SimulatedCards(7, moths=kind is Kind.LIGHT_TRAY).caught(photos)
        results[kind] = {"truth": truth, "counted": trap.total, "cards": trap.summaries[-1].card}
    return results


def individuals(frames: list[tuple[datetime, list, list]], size: tuple[int, int]) -> int:
    """Track given boxes and class ids, with no detector in the way."""
    view, card, total = View.of(np.full((size[1], size[0], 3), 200, np.uint8)), None, 0
    for time, boxes, class_ids in frames:
        scores = np.ones(len(boxes), np.float32)
        found = Detections(
            ("moth", "other_insect"),
            np.array(boxes, np.float32).reshape(-1, 4),
            scores,
            np.array(class_ids, np.intp),
            scores > 0,
        )
        sighting = Sighting(time, view, found, np.full(2, 0.4))
        outcome = observe(Kind.LIGHT_SHEET, START.tzinfo, History(card), sighting)
        card, tally = outcome.card, outcome.tally
        total += sum(tally.new.values()) + sum(change.count for change in tally.adjustments)
    return total


def labelled_night(data: Path) -> dict:
    coco = json.loads((data / "light-sheet/val/annotations.json").read_text())
    insects = [label for label in coco["annotations"] if not label["iscrowd"]]
    by_image = defaultdict(list)
    for label in insects:
        by_image[label["image_id"]].append(label)
    frames = [
        (
            datetime.fromisoformat(f"{image['file_name'][:8]}T{image['file_name'][8:14]}Z"),
            [np.cumsum(np.reshape(a["bbox"], (2, 2)), axis=0) / 2 for a in by_image[image["id"]]],
            [a["category_id"] - 1 for a in by_image[image["id"]]],
        )
        for image in coco["images"]
    ]
    truth = len({label["track_id"] for label in insects})
    return {"truth": truth, "counted": individuals(frames, (2048, 1080))}


def simulated_night(night: SimulatedNight, photos: int = 480, every: int = 1) -> dict:
    """Photos a minute apart, of which the trap takes one in `every`. Box edges jitter by 5%."""
    rng, scenes = np.random.default_rng(night.seed), list(islice(night.photos(), photos))
    frames = [
        (
            START + timedelta(minutes=minute),
            [insect.box + rng.normal(0, 0.05 * insect.length, 4) for insect in scene],
            [int(not insect.moth) for insect in scene],
        )
        for minute, scene in list(enumerate(scenes))[::every]
    ]
    truth = len({insect.number for scene in scenes for insect in scene})
    return {"truth": truth, "counted": individuals(frames, (WIDTH, HEIGHT))}


def simulated_nights(_: Path) -> dict:
    nights = {
        "quiet": SimulatedNight(1, arrivals=0.1),
        "usual": SimulatedNight(2),
        "busy": SimulatedNight(3, arrivals=3),
        "brief visits": SimulatedNight(4, arrivals=2, stay=5),
        "restless": SimulatedNight(5, arrivals=1, walks=0.7, step=70, absences=0.05),
    }
    results = {name: simulated_night(night) for name, night in nights.items()}
    for every in 5, 15, 60:
        results[f"usual, every {every} min"] = simulated_night(nights["usual"], every=every)
    return results


PARTS = timelines, unchanged, empty_card, simulated_trap, labelled_night, simulated_nights

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in PARTS))
    arguments = parser.parse_args()
    for part in PARTS:
        if part.__name__ in arguments.parts or not arguments.parts:
            print(part.__name__, json.dumps(part(arguments.data)), flush=True)
