import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.labelled import CLASSES, card, coco, save_coco, write
from trapdetect.choices import LabelFormat
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.reading import read_dataset, survey
from trapdetect.datasets.writing import write_dataset
from trapdetect.errors import DatasetError

TRAIN, VAL = card(1), card(2)
NAMES = "fly\nmoth\n"
HASH = "_jpg.rf.0123456789abcdef0123456789abcdef"

# The two photos' paths, the other files, and whether the layout tells the splits.
LAYOUTS = {
    "labelImg, VOC": ("a.JPG", "b.JPG", {"a.xml": TRAIN.voc(), "b.xml": VAL.voc()}, False),
    "labelImg, YOLO in a folder of its own": (
        "photos/a.jpg", "photos/b.jpg",
        {"saved/a.txt": TRAIN.yolo(), "saved/b.txt": VAL.yolo(), "saved/classes.txt": NAMES},
        False,
    ),
    "labelImg, with the format switched half way": (
        "a.jpg", "b.jpg", {"a.xml": TRAIN.voc(), "b.txt": VAL.yolo(), "classes.txt": NAMES}, False,
    ),
    "CVAT, VOC": (
        "JPEGImages/a.jpg", "JPEGImages/b.jpg",
        {
            "Annotations/a.xml": TRAIN.voc(), "Annotations/b.xml": VAL.voc(),
            "ImageSets/Main/Train.txt": "a\n", "ImageSets/Main/Validation.txt": "b\n",
            "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\n",
        },
        True,
    ),
    "CVAT, Darknet": (
        "obj_train_data/a.png", "obj_valid_data/a.png",
        {
            "obj_train_data/a.txt": TRAIN.yolo(), "obj_valid_data/a.txt": VAL.yolo(),
            "obj.names": NAMES, "obj.data": "classes = 2\nnames = data/obj.names\n",
            "train.txt": "data/obj_train_data/a.png\n", "valid.txt": "data/obj_valid_data/a.png\n",
        },
        True,
    ),
    "CVAT, COCO": (
        "images/train/card1.jpg", "images/val/card2.jpg",
        {
            "annotations/instances_train.json": coco([TRAIN]),
            "annotations/instances_val.json": coco([VAL]),
        },
        True,
    ),
    "Ultralytics, with folders of other names": (
        "images/june/a.jpg", "images/july/a.jpg",
        {
            "labels/june/a.txt": TRAIN.yolo(), "labels/july/a.txt": VAL.yolo(),
            "pests.yaml": "train: D:\\images\\june\nval: [images/july]\nnames: {1: moth, 0: fly}",
        },
        True,
    ),
    "Label Studio, YOLO": (
        "images/a.jpg", "images/b.jpg",
        {
            "labels/a.txt": TRAIN.yolo(), "labels/b.txt": VAL.yolo(), "classes.txt": NAMES,
            "notes.json": '{"categories": [{"id": 0, "name": "fly"}], "info": {}}',
        },
        False,
    ),
    "Label Studio, COCO": (
        "images/9f-my card1.jpg", "images/9f-my card2.jpg",
        {"result.json": coco([TRAIN, VAL], "..\\..\\media\\upload\\3\\9f-my%20{}.jpg", first_id=0)},
        False,
    ),
    "Roboflow, Ultralytics": (
        f"train/images/a{HASH}.jpg", f"valid/images/b{HASH}.jpg",
        {
            f"train/labels/a{HASH}.txt": TRAIN.yolo(), f"valid/labels/b{HASH}.txt": VAL.yolo(),
            "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
            "nc: 2\nnames: ['fly', 'moth']",
            "README.roboflow.txt": "Pests - v1\n",
        },
        True,
    ),
    "Roboflow, Darknet": (
        "train/a.jpg", "valid/b.jpg",
        {
            "train/a.txt": TRAIN.yolo(), "train/_darknet.labels": NAMES,
            "valid/b.txt": VAL.yolo(), "valid/_darknet.labels": NAMES,
        },
        True,
    ),
    "Roboflow, COCO": (
        "train/card1.jpg", "valid/card2.jpg",
        {
            f"{split}/_annotations.coco.json": coco([each]).replace(
                '"categories": [', '"categories": [{"id": 0, "name": "pests"}, '
            )
            for split, each in (("train", TRAIN), ("valid", VAL))
        },
        True,
    ),
}  # fmt: skip


def assert_same(photo, expected):
    np.testing.assert_allclose(photo.boxes, expected.boxes, atol=0.02)
    assert list(photo.names) == [CLASSES[class_id] for class_id in expected.class_ids]


def one_card(folder, name, text, classes=NAMES):
    TRAIN.save(folder / "card1.jpg")
    write(folder / "classes.txt", classes)
    write(folder / name, text)
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_export_is_recognised(tmp_path, layout):
    first, second, files, has_splits = LAYOUTS[layout]
    TRAIN.save(tmp_path / first)
    VAL.save(tmp_path / second)
    for name, text in files.items():
        write(tmp_path / name, text)
    surveyed = survey(tmp_path)
    assert surveyed.problems.errors == surveyed.problems.warnings == []
    photos = {photo.path: photo for photo in surveyed.dataset.photos}
    assert (len(photos), surveyed.dataset.classes) == (2, CLASSES)
    for path, expected, split in (first, TRAIN, "train"), (second, VAL, "val"):
        assert_same(photos[tmp_path / path], expected)
        assert photos[tmp_path / path].split == (split if has_splits else None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("card1.txt", "\ufeff" + TRAIN.yolo().replace("\n", "  \r\n\r\n")),
        ("card1.txt", TRAIN.yolo().replace(" ", ",")),
        ("card1.txt", TRAIN.yolo().replace(" ", ", ")),
        ("card1.txt", TRAIN.yolo().replace(" ", ";").replace(".", ",")),
        ("card1.txt", TRAIN.yolo().replace(" ", "\t").replace(".", ",")),
        ("CARD1.TXT", "# from a model\n" + TRAIN.yolo().replace("\n", " 0.93\n")),
        ("card1.txt", TRAIN.yolo() * 2),
        ("card1.xml", TRAIN.voc(size=(0, 0), filename="filename")),
        ("card1.xml", TRAIN.voc(size=(100, 3000))),
        ("card1.xml", TRAIN.voc(size=(1280, 960))),
        ("renamed.xml", TRAIN.voc()),
        ("result.json", coco([TRAIN], "images/1a2b3c4d-{}.jpg")),
        ("card1.xml", TRAIN.voc().replace("<name>fly", "<name> Fly ", 1)),
        (
            "card1.xml",
            TRAIN.voc().replace("xmin", "?").replace("xmax", "xmin").replace("?", "xmax"),
        ),
        ("card1.xml", TRAIN.voc().encode("utf-16")),
        ("labels.json", "\ufeff" + coco([TRAIN]).replace('"image_id": 0', '"image_id": "0"')),
    ],
    ids=range(16),
)
def test_labels_as_people_save_them_read_like_clean_ones(tmp_path, name, text):
    (photo,) = read_dataset(one_card(tmp_path, name, text, "\ufefffly \r\n\r\nmoth")).photos
    assert_same(photo, TRAIN)


def test_a_yolo_outline_becomes_its_box(tmp_path):
    (photo,) = read_dataset(one_card(tmp_path, "card1.txt", "1 .1 .5 .3 .25 .2 .75")).photos
    np.testing.assert_allclose(photo.boxes, [[64, 120, 192, 360]])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "card1.txt",
            "0 .5 .5 .1 .1\n\n7 .5 .5 .1 .1",
            r"card1.txt, line 3: .*7.*classes.txt lists 2",
        ),
        ("card1.txt", "0 320 240 40 40", "line 1: its numbers must be shares"),
        ("card1.txt", "class x y w h", "line 1: 'class' is not a number"),
        ("card1.txt", "0 .5 .5 nan .1", "line 1: 'nan' is not a number"),
        ("card1.txt", "0 .5 .5", "line 1: expected a class and four numbers"),
        ("card1.txt", TRAIN.yolo().encode("utf-16"), "card1.txt: it is not UTF-8"),
        ("lost.txt", TRAIN.yolo(), "lost.txt: there is no photo named 'lost'"),
        ("card1.xml", TRAIN.voc()[:200], "card1.xml: its XML is damaged"),
        ("card1.xml", TRAIN.voc().replace("<name>fly", "<name>", 1), "object 1: a class needs"),
        ("card1.xml", TRAIN.voc().replace("<xmax>", "<xmax>90"), "boxes outside card1.jpg"),
        ("result.json", "{", "result.json: it is not a COCO file"),
        ("result.json", "[" * 100_000, "result.json: it is not a COCO file"),
        ("export.json", '[{"annotations": []}]', "export the labels as COCO, VOC or YOLO"),
        ("result.json", "{}", "'categories' is missing"),
        ("result.json", coco([TRAIN]).replace('"fly"', "null"), "annotation 1: a class needs"),
        ("result.json", coco([TRAIN]).replace("45, 45]", "Infinity, 45]"), "'inf' is not a number"),
        ("result.json", coco([TRAIN, VAL]), "there is no photo named 'card2'"),
        ("notes.txt", "week 23", "holds no VOC, YOLO or COCO labels"),
    ],
    ids=range(18),
)
def test_a_bad_label_file_is_named_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(DatasetError, match=cause):
        read_dataset(one_card(tmp_path, name, text))


@given(st.sampled_from(["card1.txt", "card1.xml", "result.json", "data.yaml"]), st.data())
def test_no_damage_to_a_label_file_gives_anything_but_our_error(tmp_path_factory, name, data):
    folder = one_card(tmp_path_factory.mktemp("damaged"), "card1.txt", TRAIN.yolo())
    text = {
        "txt": TRAIN.yolo(),
        "xml": TRAIN.voc(),
        "json": coco([TRAIN]),
        "yaml": "names: [fly, moth]",
    }
    whole = text[name.partition(".")[2]]
    at, cut = data.draw(st.integers(0, len(whole))), data.draw(st.integers(0, 9))
    write(
        folder / name,
        whole[:at] + data.draw(st.text('09-e.,:"[]{}<>/ \n\0é', max_size=4)) + whole[at + cut :],
    )
    try:
        photos = read_dataset(folder).photos
    except DatasetError:
        return
    assert ((photos[0].boxes >= 0) & (photos[0].boxes <= TRAIN.size * 2)).all()


def test_a_box_that_was_turned_in_cvat_is_turned(tmp_path):
    flat = replace(TRAIN, boxes=np.array([[100, 100, 160, 110]]), class_ids=[0])
    turn = "<attribute><name>rotation</name><value>90.0</value></attribute>"
    one_card(
        tmp_path / "a",
        "card1.xml",
        flat.voc().replace("</object>", f"<attributes>{turn}</attributes></object>"),
    )
    one_card(
        tmp_path / "b",
        "result.json",
        coco([flat]).replace('"area"', '"attributes": {"rotation": 90}, "area"'),
    )
    for photo in read_dataset(tmp_path).photos:
        np.testing.assert_allclose(photo.boxes, [[125, 75, 135, 135]])


def test_a_darknet_list_of_full_paths_gives_the_splits(tmp_path, monkeypatch):
    one_card(tmp_path / "obj", "card1.txt", TRAIN.yolo())
    write(tmp_path / "valid.txt", str(tmp_path / "obj/card1.jpg"))
    monkeypatch.chdir(tmp_path)
    assert read_dataset(Path()).photos[0].split == "val"


def test_labels_whose_photo_is_gone_do_not_take_another_folders(tmp_path):
    TRAIN.save(tmp_path / "north/card1.jpg")
    VAL.save(tmp_path / "south/card2.jpg")
    write(tmp_path / "south/card1.xml", TRAIN.voc())
    with pytest.raises(DatasetError, match="no photo named 'card1'"):
        read_dataset(tmp_path)


def test_an_empty_line_that_may_be_a_class_is_a_doubt(tmp_path):
    with pytest.raises(DatasetError, match=r"classes\.txt, line 1: it is unclear"):
        read_dataset(one_card(tmp_path, "card1.txt", "1 .5 .5 .1 .1", "\nfly\nmoth"))


def test_two_files_for_one_photo_must_agree(tmp_path):
    write(one_card(tmp_path, "card1.txt", TRAIN.yolo()) / "card1.xml", TRAIN.voc())
    assert len(read_dataset(tmp_path).photos) == 1
    write(tmp_path / "card1.txt", VAL.yolo())
    with pytest.raises(DatasetError, match=r"card1\.txt: .*card1\.xml has other labels"):
        read_dataset(tmp_path)


def test_a_photo_without_a_label_file_is_not_taken_for_an_empty_card(tmp_path):
    one_card(tmp_path, "card1.txt", TRAIN.yolo())
    for name in "empty", "not-yet-labelled":
        VAL.save(tmp_path / f"{name}.jpg")
    write(tmp_path / "empty.txt", "")
    said = []
    assert [p.path.stem for p in read_dataset(tmp_path, say=said.append).photos] == [
        "card1",
        "empty",
    ]
    assert "not-yet-labelled.jpg" in said[0]


def test_difficult_and_iscrowd_are_ignored_regions(tmp_path):
    one_card(tmp_path / "voc", "card1.xml", TRAIN.voc(difficult=[2]))
    save_coco(tmp_path / "coco", [TRAIN], crowd=[2])
    for photo in read_dataset(tmp_path).photos:
        assert photo.class_ids(CLASSES).tolist() == [0, 0, IGNORE, *TRAIN.class_ids[3:]]


@pytest.mark.parametrize("label_format", LabelFormat)
def test_conversion_keeps_boxes_names_splits_and_ignored_regions(tmp_path, label_format):
    odd = 'no: <a & "é">'
    for split, each in ("train", TRAIN), ("val", VAL):
        save_coco(tmp_path / "in" / split, [card(int(each.name[-1]), name="same")], crowd=[0])
    before = read_dataset(tmp_path / "in").renamed(lambda name: name.replace("moth", odd))
    write_dataset(before, tmp_path / "out", label_format)
    shutil.rmtree(tmp_path / "in")
    kept = slice(1 if label_format == "yolo" else 0, None)
    for old, new in zip(before.photos, read_dataset(tmp_path / "out").photos, strict=True):
        np.testing.assert_allclose(new.boxes, old.boxes[kept], atol=0.01)
        assert (new.names, new.split) == (old.names[kept], old.split)
        assert new.ignored.tolist() == old.ignored[kept].tolist()
    with pytest.raises(DatasetError, match="already exists"):
        write_dataset(before, tmp_path / "out", label_format)
