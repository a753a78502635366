from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.support.labelled import card, coco, write
from trapdetect.boxes import iou
from trapdetect.choices import Exif, LabelFormat
from trapdetect.datasets.reading import read_dataset
from trapdetect.datasets.samples import prepare
from trapdetect.datasets.writing import write_dataset
from trapdetect.errors import DatasetError
from trapdetect.images import Scale

UPRIGHT = card(3, count=6)
STORED_AS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def store(upright, orientation, path):
    """Save the photo turned, and return the card as a tool that ignores EXIF sees it."""
    boxes = []
    for x1, y1, x2, y2 in upright.boxes:
        mask = np.zeros(upright.pixels.shape[:2], np.uint8)
        mask[y1:y2, x1:x2] = 1
        x, y, width, height = cv2.boundingRect(STORED_AS[orientation](mask).copy())
        boxes.append([x, y, x + width, y + height])
    stored = replace(upright, pixels=STORED_AS[orientation](upright.pixels), boxes=np.array(boxes))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored.pixels[..., ::-1]).save(path, exif=exif)
    write(path.with_name("classes.txt"), "fly\nmoth")
    return stored


@pytest.mark.parametrize("follows", [True, False])
@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize(
    ("label_format", "suffix"), [("voc", "jpg"), ("yolo", "png"), ("coco", "tif")]
)
def test_boxes_land_on_the_insects(tmp_path, orientation, follows, label_format, suffix):
    stored = store(UPRIGHT, orientation, tmp_path / f"card3.{suffix}")
    seen = UPRIGHT if follows else stored
    # Some tools write the stored size whichever way the boxes were drawn.
    files = {"voc": ("card3.xml", seen.voc(stored.size)), "yolo": ("card3.txt", seen.yolo())}
    name, text = files.get(label_format, ("annotations.json", coco([seen], "{}.tif")))
    write(tmp_path / name, text)
    (photo,) = read_dataset(tmp_path).photos
    np.testing.assert_allclose(photo.boxes, UPRIGHT.boxes, atol=0.01)
    pixels = photo.load(Scale(640 * 480, 1)).pixels
    assert cv2.absdiff(pixels, UPRIGHT.pixels).mean() < 4


def test_a_doubt_is_named_until_the_user_or_the_other_photos_settle_it(tmp_path):
    blank = replace(UPRIGHT, pixels=card(3, count=0).pixels)
    write(tmp_path / "faint.txt", store(blank, 3, tmp_path / "faint.jpg").yolo())
    with pytest.raises(DatasetError, match=r"faint\.txt: .*unclear.*--exif follow"):
        read_dataset(tmp_path)
    told = read_dataset(tmp_path, Exif.IGNORE).photos[0]
    write(tmp_path / "plain.txt", store(UPRIGHT, 6, tmp_path / "plain.jpg").yolo())
    for photo in told, *read_dataset(tmp_path).photos:
        np.testing.assert_allclose(photo.boxes, UPRIGHT.boxes, atol=0.01)


def test_labels_of_a_photo_that_was_shrunk_afterwards_are_scaled(tmp_path):
    UPRIGHT.save(tmp_path / "card3.jpg")
    write(tmp_path / "card3.xml", replace(UPRIGHT, boxes=UPRIGHT.boxes * 2).voc(size=(1280, 960)))
    np.testing.assert_allclose(read_dataset(tmp_path).photos[0].boxes, UPRIGHT.boxes)


def test_a_converted_photo_is_upright_for_every_tool(tmp_path):
    write(tmp_path / "a.txt", store(UPRIGHT, 8, tmp_path / "a.jpg").yolo())
    write_dataset(read_dataset(tmp_path), tmp_path / "out", LabelFormat.VOC)
    unturned = cv2.imread(str(tmp_path / "out/a.jpg"), cv2.IMREAD_UNCHANGED)
    assert cv2.absdiff(unturned, UPRIGHT.pixels).mean() < 4


def test_real_labels_that_ignore_the_rotation(data):
    (original,) = read_dataset(data / "greenhouse/original").photos
    (half,) = (p for p in read_dataset(data / "greenhouse/val").photos if p.path.stem == "1025")
    x1, y1, x2, y2 = half.boxes.T * 2
    turned = np.stack([3456 - y2, x1, 3456 - y1, x2], axis=1)
    assert original.size == (3456, 5184)
    assert (iou(original.boxes[:, None], turned).max(axis=1) > 0.9).all()


def test_real_labels_that_follow_the_rotation(data):
    turned = [photo for photo in read_dataset(data / "glue-boards").photos if photo.turned]
    assert turned
    for photo in turned:
        sample = prepare(photo, ("fly", "other_insect"), Scale(1_000_000, 1))
        boxes = sample.boxes.round().astype(int)
        darkest = [sample.pixels[y1 : y2 + 1, x1 : x2 + 1].min() for x1, y1, x2, y2 in boxes]
        assert np.mean(np.less(darkest, 150)) > 0.9
