from dataclasses import replace

import cv2
import numpy as np
import pytest

from tests.support.labelled import card, save_coco, save_split, write
from trapdetect.datasets.cards import find_cards
from trapdetect.datasets.reading import read_dataset
from trapdetect.datasets.splitting import split_by_card
from trapdetect.errors import DatasetError


def later(seed):
    """The same card a week on: more insects, dimmer, and photographed the other way up."""
    fuller = card(seed, count=18, name=f"card{seed}-later")
    pixels = (np.rot90(fuller.pixels, 2) * 0.8).astype(np.uint8)
    return replace(fuller, pixels=pixels, boxes=fuller.size * 2 - fuller.boxes[:, [2, 3, 0, 1]])


def names_by_card(photos):
    return [sorted(photos[i].path.stem for i in each) for each in find_cards(photos) if each[1:]]


def test_a_split_keeps_each_cards_photos_together(site):
    save_coco(site.folder / "all", [make(seed) for seed in range(10) for make in (card, later)])
    said = site.json("dataset", "split", "all", "--out", "parts", "--to", "YOLO")
    assert said["photos"] == {"train": 14, "val": 2, "test": 4}
    splits = {p.path.stem: p.split for p in read_dataset(site.folder / "parts").photos}
    assert all(splits[f"card{seed}"] == splits[f"card{seed}-later"] for seed in range(10))


def test_a_split_follows_its_seed_and_trains_on_every_class(tmp_path):
    save_coco(tmp_path, [card(0), *(card(seed, count=2) for seed in range(1, 6))])
    dataset = read_dataset(tmp_path)
    splits = [[p.split for p in split_by_card(dataset, (1, 2), s).photos] for s in (0, 0, 1, 2)]
    assert splits[0] == splits[1]
    assert len({*map(tuple, splits)}) > 1
    assert all(split[0] == "train" for split in splits)  # the one card with moths


def test_one_card_cannot_be_split(tmp_path):
    save_coco(tmp_path, [card(1), later(1)])
    with pytest.raises(DatasetError, match="different cards, and these show 1"):
        split_by_card(read_dataset(tmp_path), (8, 2))


def test_roboflows_augmented_copies_are_one_card(tmp_path):
    names = [f"{stem}_jpg.rf.{digit * 32}" for stem, digit in ("a1", "a2", "b3")]
    save_coco(tmp_path, [card(seed, name=name) for seed, name in enumerate(names)])
    assert names_by_card(read_dataset(tmp_path).photos) == [names[:2]]


def test_real_photos_of_one_card_are_found_among_cards_of_the_same_make(data):
    assert names_by_card(read_dataset(data / "greenhouse/train").photos) == [
        ["1027", "1059", "1077"]
    ]


def test_the_check_reports_balance_sizes_leaks_and_every_bad_file(site):
    folder = save_split(site.folder / "pests", train=3, val=1)
    save_coco(folder / "val/more", [later(0)], crowd=[0])
    found = site.json("dataset", "check", "pests")
    assert (found["photos"], found["cards"]) == ({"train": 3, "val": 2}, 4)
    assert found["classes"]["fly"] == {
        "labels": {"train": 24, "val": 19},
        "ignored": 1,
        "lengths": pytest.approx([45] * 3, abs=1),
    }
    assert found["duplicates"] == [["pests/train/card0.jpg", "pests/val/more/card0-later.jpg"]]
    assert cv2.imread(str(site.folder / found["sheet"])).shape[1] > 1000

    whole = (folder / "train/card1.jpg").read_bytes()
    write(folder / "train/card1.jpg", whole[: len(whole) // 2])
    write(folder / "val/card3.xml", "<annotation>")
    shown = site.run("dataset", "check", "pests", status=1)
    assert "moth has few labels" in shown.stderr
    assert "card1.jpg: the JPEG image is truncated" in shown.stderr
    assert "card3.xml: its XML is damaged" in shown.stderr
