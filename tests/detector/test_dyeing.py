from datetime import timedelta

import cv2
import numpy as np
import pytest

from benchmarks.colours import CARDS, SHEETS, counts
from benchmarks.harness import catch, fed_trap
from tests.support.scenes import card, flies, moths, only_flies, sheet
from trapdetect import Detector
from trapdetect.dyeing import Background, background_of, dyed
from trapdetect.files import find_photos

LEAVES, PAPER, SKY = (35, 90, 40), (225, 225, 225), (230, 170, 110)


def before(backdrop, picture):
    return cv2.copyMakeBorder(picture, 0, 0, 900, 900, cv2.BORDER_CONSTANT, value=backdrop)


@pytest.mark.parametrize("way", CARDS)
@pytest.mark.parametrize("backdrop", [LEAVES, PAPER])
def test_a_card_counts_alike_in_any_colour(detector, way, backdrop):
    picture = before(backdrop, CARDS[way](card(flies(20))))
    assert detector.detect(picture, view_mm=480).counts == only_flies(20)


@pytest.mark.parametrize("way", ["grow light", "sodium lamp"])
def test_a_trap_goes_on_counting_while_the_lamps_go_on_and_off(way):
    lamp = CARDS[way]
    pictures = card(flies(20)), lamp(card(flies(23))), lamp(card(flies(25))), card(flies(26))
    with fed_trap() as trap:
        summaries = [trap.show(picture) for picture in pictures]
    assert [(s.card, catch(s)) for s in summaries] == [(1, 20), (1, 3), (1, 2), (1, 1)]


@pytest.mark.parametrize("way", SHEETS)
def test_a_light_trap_counts_under_a_coloured_lamp(way):
    with fed_trap("light-sheet", every=timedelta(minutes=1)) as trap:
        for count in 4, 6, 6:
            last = trap.show(SHEETS[way](sheet(moths(count))))
    assert trap.total == last.present["moth"] == 6


@pytest.mark.parametrize("way", ["grow light", "sodium lamp", "blue card"])
def test_real_whiteflies_are_named_in_other_colours(data, detector, way):
    photos = find_photos([data / "greenhouse/val"])[3:5]
    own, other = (counts(detector, photos, w)["whitefly"] for w in (np.asarray, CARDS[way]))
    assert own > 50
    assert other == pytest.approx(own, rel=0.1)


@pytest.mark.parametrize("way", ["grow light", "sodium lamp", "blue card"])
def test_no_whitefly_is_invented_on_outdoor_cards_in_other_colours(data, detector, way):
    photos = find_photos([data / "yellow-cards/val"])[2:4]  # these fill the frame
    found = counts(detector, photos, CARDS[way])
    assert found["whitefly"] == 0
    assert found["other_insect"] > 90


def test_specks_on_real_white_boards_do_not_become_whiteflies(data, detector):
    found = counts(detector, find_photos([data / "glue-boards/val"])[:4], np.asarray)
    assert found == only_flies(sum(found.values()))
    assert found["other_insect"] > 50


@pytest.mark.parametrize(
    ("model", "picture"), [("sticky-card", card), ("glue-board", sheet), ("light-sheet", sheet)]
)
def test_the_colour_that_a_model_knows_is_left_alone(model, picture):
    pixels, known = before(PAPER, picture(flies(20))), Detector(model).description.background
    assert background_of(pixels) is known
    assert dyed(pixels, known) is pixels


def test_a_small_yellow_card_on_a_wide_white_table_is_left_alone():
    table = sheet([])
    table[:400, :400] = card([])[:400, :400]
    assert dyed(table, Background.YELLOW) is table


def test_a_blue_backdrop_does_not_change_a_yellow_card():
    pixels = card([])
    np.testing.assert_array_equal(dyed(before(SKY, pixels), Background.YELLOW)[:, 900:-900], pixels)


@pytest.mark.parametrize("background", Background)
def test_any_plain_colour_is_dyed_without_a_division_by_zero(background):
    levels = np.random.default_rng(0).choice([0, 1, 20, 128, 254, 255], (200, 3))
    for colour in levels:
        pixels = np.full((40, 40, 3), colour, np.uint8)
        with np.errstate(all="raise"):
            assert dyed(pixels, background).max() >= pixels[..., 1:].max()
