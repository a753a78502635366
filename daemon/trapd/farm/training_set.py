"""Turns the photos that people have reviewed into a folder that `trapctl train` takes."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trapd.errors import TrapError
from trapd.farm.lone import LoneTrap
from trapd.markup import Markup
from trapd.store import reviews
from trapdetect.choices import Split
from trapdetect.datasets import coco
from trapdetect.datasets.folder import new_folder
from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.images import Scale, load_frame

_ONE_CARD_IN = 5  # is for validation


class Exported(NamedTuple):
    train: int  # photos
    val: int
    labels: int
    val_is_train: bool  # too few cards to set any aside


def export_reviewed(trap: LoneTrap, out: Path) -> Exported:
    """As COCO, split by card."""
    storage, cards = trap.config.storage.dir, dict[int, list[LabelledPhoto]]()
    with trap.reading() as sql:
        listed = [*sql.execute("SELECT DISTINCT card_id, photo FROM captures WHERE reviewed")]
    last_word: dict[int, str | None] = {}  # on each insect, which earlier photos then follow
    for card, photo in sorted(listed, key=lambda row: row[1], reverse=True):
        if (review := reviews.review_of(storage, photo)) and (storage / photo).exists():
            marks = [
                m._replace(name=last_word.setdefault(m.number, m.name)) if m.number else m
                for m in review.marks
            ]
            labelled = _labelled(storage / photo, replace(review, marks=marks))
            cards.setdefault(card, []).append(labelled)
    everything = [photo for photos in cards.values() for photo in photos]
    if not Dataset(everything).classes:
        raise TrapError("no photo with insects has been reviewed; use the dashboard's review page")

    held_out = _held_out(cards)
    training = [photo for photo in everything if photo not in held_out]
    splits = {Split.TRAIN: training, Split.VAL: held_out or training}
    with new_folder(out) as root:
        for split, photos in splits.items():
            (root / split).mkdir(parents=True)
            for labelled in photos:
                shutil.copyfile(labelled.path, root / split / labelled.path.name)
        coco.write(Dataset([replace(p, split=s) for s, part in splits.items() for p in part]), root)
    labels = sum(len(photo.insects) for photo in everything)
    return Exported(len(training), len(splits[Split.VAL]), labels, val_is_train=not held_out)


def _held_out(cards: dict[int, list[LabelledPhoto]]) -> list[LabelledPhoto]:
    """The latest cards that training can spare without losing a class."""
    kept, held_out = dict(cards), list[LabelledPhoto]()
    for card in sorted(cards, reverse=True):
        others = Dataset([photo for other in kept if other != card for photo in kept[other]])
        classes = Dataset(cards[card]).classes
        is_needed = len(cards) - len(kept) < max(1, len(cards) // _ONE_CARD_IN)
        if is_needed and classes and {*classes} <= {*others.classes}:
            held_out += kept.pop(card)
    return held_out


def _labelled(path: Path, review: Markup) -> LabelledPhoto:
    frame = load_frame(path, Scale(frame_pixels=10_000, px_per_mm=1))
    insects = [(mark.box, mark.name) for mark in review.marks if mark.name]
    left, top, right, bottom = review.region
    around = (0, 0, left, 1), (right, 0, 1, 1), (0, 0, 1, top), (0, bottom, 1, 1)
    # Nobody has looked outside the region, so it is neither insect nor background.
    unseen = [box for box in around if box[0] < box[2] and box[1] < box[3]]
    boxes = np.reshape([box for box, _ in insects] + unseen, (-1, 4)).clip(0, 1)
    names = [name for _, name in insects]
    return LabelledPhoto(
        path,
        (frame.width, frame.height),
        boxes * ((frame.width, frame.height) * 2),
        tuple(names + [(names or review.classes)[0]] * len(unseen)),
        ignored=np.arange(len(boxes)) >= len(insects),
    )
