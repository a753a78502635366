import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trapdetect.boxes import iou
from trapdetect.datasets.samples import Sample
from trapdetect.datasets.visible_boxes import boxed_as_seen
from trapdetect.lighting import PAPER

LABEL = [70, 70, 130, 130]


def card(*marks, shade=0):
    pixels = np.full((200, 200, 3), PAPER, np.uint8)
    for x1, y1, x2, y2 in marks:
        pixels[y1:y2, x1:x2] = shade
    return pixels


def refitted(pixels, label=LABEL):
    return boxed_as_seen(Sample(pixels, np.array([label], float), np.zeros(1, np.intp))).boxes[0]


def test_a_box_grows_to_take_in_a_leg_but_not_a_speck_beside_it():
    body, leg, speck = [80, 80, 120, 120], [120, 99, 138, 101], [62, 95, 68, 101]
    x1, _, x2, _ = refitted(card(body, leg, speck))
    assert x2 >= leg[2]
    assert speck[2] < x1 < body[0]


def test_a_box_shrinks_to_the_body_when_the_wings_cannot_be_seen():
    pixels = card([70, 70, 130, 130], shade=PAPER - 8)
    pixels[85:115, 90:110] = 0
    assert iou(refitted(pixels), np.array([85, 80, 115, 120])) > 0.6


def test_an_insect_that_is_paler_than_the_card_keeps_its_box():
    x1, y1, x2, y2 = refitted(card([80, 80, 120, 120], shade=255))
    assert 65 <= x1 == y1 <= 70
    assert 130 <= x2 == y2 <= 135


@given(st.integers(0, 1000), st.floats(0, 199), st.floats(0, 199), st.floats(0.01, 200))
def test_any_box_on_any_dirt_stays_a_box_inside_the_crop(seed, x, y, side):
    dirt = np.random.default_rng(seed).integers(0, 256, (20, 20, 3), np.uint8)
    box = refitted(cv2.resize(dirt, (200, 200)), np.clip([x, y, x + side, y + side], 0, 200))
    assert ((box >= 0) & (box <= 200)).all()
    assert (box[2:] > box[:2]).all()
