import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trapdetect.boxes import iou
from trapdetect.datasets.augmentation import (
    ANY_CARD,
    ANY_SHEET,
    FIELD,
    PANET,
    PLAIN,
    YOLOLITE,
    Augmentation,
)
from trapdetect.datasets.crops import Crops
from trapdetect.datasets.cutouts import cut_out
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import Sample
from trapdetect.datasets.staging import Staging
from trapdetect.datasets.stock import Cast
from trapdetect.lighting import PAPER


def dots(width, height):
    """Black ellipses that fill their boxes."""
    pixels, boxes = np.full((height, width, 3), PAPER, np.uint8), []
    for x, y in np.mgrid[40 : width - 30 : 90, 40 : height - 30 : 90].reshape(2, -1).T.tolist():
        cv2.ellipse(pixels, (x, y), (22, 12), 0, 0, 360, (0, 0, 0), cv2.FILLED)
        boxes.append([x - 22, y - 12, x + 23, y + 13])
    return Sample(pixels, np.array(boxes, np.float32), np.zeros(len(boxes), np.intp))


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    photos = [dots(900, 700), dots(200, 120)]  # one is smaller than a crop
    return Crops(photos, 416, cv2.BORDER_CONSTANT, tmp_path_factory.mktemp("crops"))


@given(st.sampled_from([PLAIN, FIELD, YOLOLITE, PANET]), st.integers(0, 1000))
def test_boxes_stay_tight_around_their_insects_through_every_warp(crops, way, seed):
    geometry = tuple(Augmentation(each.warp, mosaic=each.mosaic) for each in way)
    crop = crops.draw(np.random.default_rng(seed), geometry)
    assert crop.pixels.shape == (416, 416, 3)
    dark = crop.pixels[..., 0] < PAPER / 2
    for box in crop.boxes[crop.class_ids != IGNORE]:
        x1, y1, x2, y2 = box.round().astype(int)
        x, y, width, height = cv2.boundingRect(dark[y1:y2, x1:x2].astype(np.uint8))
        assert iou(box, np.array([x1 + x, y1 + y, x1 + x + width, y1 + y + height])) > 0.8
    for x1, y1, x2, y2 in (crop.boxes + np.array([-2, -2, 3, 3])).clip(0).astype(int):
        dark[y1:y2, x1:x2] = False
    assert not dark.any()


@given(st.integers(0, 1000))
def test_a_pasted_insect_is_boxed_tightly_at_any_angle_and_covers_no_other(crops, seed):
    crop = crops.draw(
        np.random.default_rng(seed), (Augmentation(staging=Staging(6, zoom=(0.7, 2), overlap=0)),)
    )
    dark = (crop.pixels[..., 0] < PAPER / 2).astype(np.uint8)
    x, y, width, height = cv2.connectedComponentsWithStats(dark)[2][1:, :4].T
    blobs = np.column_stack([x, y, x + width, y + height])
    whole = crop.boxes[crop.class_ids != IGNORE]
    assert (iou(whole[:, None], blobs).max(axis=1, initial=0) > 0.75).all()
    assert len(blobs) <= len(crop.boxes)


def test_an_insect_that_cutout_hides_is_ignored():
    grid = np.mgrid[0:416:13, 0:416:13].reshape(2, -1).T
    boxes = np.hstack([grid, grid + 10]).astype(np.float32)
    whole = Sample(np.full((416, 416, 3), PAPER, np.uint8), boxes, np.zeros(len(boxes), np.intp))
    cut = YOLOLITE[0].retouch(whole, np.random.default_rng(0))
    hidden = [(cut.pixels[y : y + 10, x : x + 10] == 0).mean() for x, y in grid]
    assert max(hidden) == 1
    assert (cut.class_ids[np.greater(hidden, 0.5)] == IGNORE).all()
    assert (cut.class_ids[np.equal(hidden, 0)] == 0).all()


@pytest.fixture(scope="module")
def with_donors(tmp_path_factory):
    """The set's own insects are a species, class 0."""
    scratch = tmp_path_factory.mktemp("donors")
    return Crops(
        [dots(900, 700)],
        320,
        cv2.BORDER_REPLICATE,
        scratch,
        [dots(400, 300)],
        ("moth", "other_insect"),
    )


@pytest.mark.parametrize("origin", Cast._fields[1:])
def test_an_insect_from_elsewhere_is_pasted_in_its_box_under_the_right_class(with_donors, origin):
    staging = Staging(8, Cast(own=0, **{origin: 1}), lengths=(40, 60), overlap=0)
    crop = staging.stage(
        Sample(np.full((320, 320, 3), PAPER, np.uint8), np.empty((0, 4)), np.empty(0, np.intp)),
        with_donors._stock,
        np.random.default_rng(0),
    )
    assert {*crop.class_ids} == {0 if origin == "moths" else 1}
    marked = cv2.absdiff(crop.pixels, np.full(4, float(PAPER))).max(axis=2) > 15
    for x1, y1, x2, y2 in crop.boxes.round().astype(int):
        assert marked[y1:y2, x1:x2].mean() > 0.15


def test_litter_is_strewn_without_labels(with_donors):
    bare = Sample(np.full((320, 320, 3), PAPER, np.uint8), np.empty((0, 4)), np.empty(0, np.intp))
    crop = Staging(0, litter=20).stage(bare, with_donors._stock, np.random.default_rng(0))
    assert (crop.pixels < PAPER / 2).any()
    assert not len(crop.boxes)


@pytest.mark.parametrize(("wings", "is_litter"), [(4, True), (60, False)])
def test_an_insect_without_its_trunk_is_litter_unless_it_was_mostly_wings(wings, is_litter):
    pixels = np.full((100, 100, 3), PAPER, np.uint8)
    pixels[50 - wings // 2 : 50 + wings // 2, 20:80] = 0.6 * PAPER
    pixels[30:70, 42:58] = 0
    insect = cut_out(Sample(pixels, np.array([[20.0, 20, 80, 80]]), np.zeros(1, np.intp)), 0)
    assert (insect.remains is not None) == is_litter


def test_a_species_is_not_taught_through_a_lens_that_hides_its_details(with_donors):
    sharp, soft = (
        with_donors.draw(np.random.default_rng(0), (Augmentation(vague=vague),))
        for vague in (False, True)
    )
    assert 0 in sharp.class_ids
    assert {*soft.class_ids} == {IGNORE}


@given(st.sampled_from([*FIELD, *ANY_CARD, *ANY_SHEET]), st.integers(0, 10_000))
def test_every_way_gives_a_whole_crop_with_its_labels_inside(with_donors, way, seed):
    crop = with_donors.draw(np.random.default_rng(seed), (way,))
    assert (crop.pixels.shape, crop.pixels.dtype) == ((320, 320, 3), np.uint8)
    assert len(crop.boxes) == len(crop.class_ids)
    assert ((crop.boxes >= 0) & (crop.boxes <= 320)).all()
    assert (crop.boxes[:, 2:] > crop.boxes[:, :2]).all()
