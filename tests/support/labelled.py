"""Simulated cards with labels, written as each labelling tool writes them."""

import json
from dataclasses import dataclass

import cv2
import numpy as np

from trapd.devices.simulated.drawing import YELLOW, Insect, draw

CLASSES = "fly", "moth"


@dataclass
class Card:
    name: str
    pixels: np.ndarray
    boxes: np.ndarray
    class_ids: list

    @property
    def size(self):
        return self.pixels.shape[1::-1]

    def save(self, path):
        write(path, cv2.imencode(path.suffix.lower(), self.pixels)[1].tobytes())

    def voc(self, size=None, filename=None, difficult=()):
        objects = "".join(
            f"<object><name>{CLASSES[class_id]}</name>"
            f"<difficult>{int(row in difficult)}</difficult>"
            f"<bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>"
            "</object>"
            for row, (class_id, (x1, y1, x2, y2)) in enumerate(self._labels())
        )
        width, height = size or self.size
        return (
            f"<annotation><filename>{filename or self.name + '.jpg'}</filename>"
            f"<size><width>{width}</width><height>{height}</height></size>{objects}</annotation>"
        )

    def yolo(self):
        width, height = self.size
        return "".join(
            f"{class_id} {(x1 + x2) / 2 / width:.6f} {(y1 + y2) / 2 / height:.6f} "
            f"{(x2 - x1) / width:.6f} {(y2 - y1) / height:.6f}\n"
            for class_id, (x1, y1, x2, y2) in self._labels()
        )

    def _labels(self):
        return zip(self.class_ids, self.boxes.tolist(), strict=True)


def card(seed, count=12, size=(640, 480), name=None):
    """A longer catch with the same seed begins with the shorter one."""
    rng = np.random.default_rng(seed)
    spots = np.mgrid[60 : size[0] - 50 : 100, 60 : size[1] - 50 : 100].reshape(2, -1).T
    insects = [
        Insect(
            seed * 100 + n, *spot + rng.uniform(-25, 25, 2), 45, rng.uniform(0, 7), moth=n % 3 == 2
        )
        for n, spot in enumerate(rng.permutation(spots)[:count])
    ]
    boxes = np.array([insect.box for insect in insects]).reshape(-1, 4).round().astype(int)
    class_ids = [int(insect.moth) for insect in insects]
    return Card(name or f"card{seed}", draw(insects, YELLOW, size), boxes, class_ids)


def coco(cards, file_name="{}.jpg", first_id=1, crowd=()):
    images = [
        {"id": i, "file_name": file_name.format(c.name), "width": c.size[0], "height": c.size[1]}
        for i, c in enumerate(cards)
    ]
    labels = [
        {
            "image_id": image,
            "category_id": first_id + class_id,
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": 1,
            "iscrowd": int(row in crowd),
        }
        for image, c in enumerate(cards)
        for row, (class_id, (x1, y1, x2, y2)) in enumerate(c._labels())
    ]
    categories = [{"id": first_id + i, "name": name} for i, name in enumerate(CLASSES)]
    numbered = [label | {"id": n} for n, label in enumerate(labels, 1)]
    return json.dumps({"images": images, "categories": categories, "annotations": numbered})


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_coco(folder, cards, **options):
    for each in cards:
        each.save(folder / f"{each.name}.jpg")
    return write(folder / "annotations.json", coco(cards, **options))


def save_split(folder, train=4, val=2):
    save_coco(folder / "train", [card(seed) for seed in range(train)])
    save_coco(folder / "val", [card(seed) for seed in range(train, train + val)])
    return folder
