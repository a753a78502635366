from datetime import timedelta

import cv2
import numpy as np
import pytest

from benchmarks.harness import catch, fed_trap
from tests.support.scenes import card, flies, moths, only_flies, sheet, with_leaf
from trapd.devices.jpeg import encode
from trapd.devices.simulated import weather

SPOILERS = [
    ("dark", lambda picture: picture // 12),
    ("burnt-out", lambda picture: cv2.add(picture, (170, 170, 170, 0))),
    ("fogged", lambda picture: weather.fog(picture, 0.7)),
    ("fogged", lambda picture: weather.fog(picture, 1)),
    ("blurred", lambda picture: cv2.GaussianBlur(picture, (0, 0), 7)),
    ("blurred", lambda picture: cv2.GaussianBlur(picture, (0, 0), 20)),
    ("covered", lambda picture: with_leaf(picture, 0.7)),
    ("covered", lambda picture: with_leaf(picture, 1)),
]


def assert_is_no_data(before, spoilt, after, reasons, arrivals):
    with fed_trap() as trap:
        first, bad, last = trap.show(before), trap.show(spoilt), trap.show(after)
    assert bad.quality in reasons
    assert (bad.present, bad.new, bad.undated, bad.adjustments) == (None, None, None, [])
    assert (last.card, catch(last), last.watched_from) == (1, arrivals, first.time)


@pytest.mark.parametrize(("reason", "spoil"), SPOILERS)
def test_a_spoilt_photo_is_no_data_and_no_new_card(reason, spoil):
    assert_is_no_data(card(flies(20)), spoil(card(flies(21))), card(flies(22)), [reason], 2)


@pytest.mark.parametrize(("reason", "spoil"), SPOILERS)
def test_the_same_holds_on_a_real_card(data, reason, spoil):
    real = cv2.imread(str(data / "yellow-cards/val/IMG_0212.jpg"))
    assert_is_no_data(real, spoil(real), real, [reason], 0)


def test_fog_that_thickens_slowly_is_noticed():
    with fed_trap() as trap:
        for density in np.linspace(0.01, 0.95, 12):
            last = trap.show(weather.fog(card(flies(20)), density))
        trap.show(card(flies(20)))
    assert (last.quality, trap.total, trap.summaries[-1].card) == ("fogged", 20, 1)


def test_a_trap_that_starts_in_fog_shows_no_spike_when_it_lifts():
    with fed_trap() as trap:
        for picture in weather.fog(card(flies(20)), 0.9), *[card(flies(20))] * 3:
            trap.show(picture)
    assert trap.total == 20
    assert not any(any(summary.new.values()) for summary in trap.summaries if summary.new)


@pytest.mark.parametrize("printed", [True, False])
def test_a_clean_card_is_a_good_photo_in_any_light(printed):
    rng = np.random.default_rng(0)
    clean = card([]) if printed else np.full_like(card([]), (25, 200, 225))
    with fed_trap() as trap:
        trap.show(card(flies(20)))
        for _ in range(6):
            summary = trap.show(weather.relight(weather.shake(clean, rng), rng))
            assert (summary.quality, summary.card, catch(summary)) == ("good", 2, 0)


def dew(picture):
    small = cv2.GaussianBlur(picture[::4, ::4], (0, 0), 10)
    return weather.fog(cv2.resize(small, picture.shape[1::-1]), 0.3)


def test_dew_that_wipes_out_every_mark_is_no_clean_card(data):
    real = cv2.imread(str(data / "yellow-cards/val/IMG_0105.jpg"))
    assert_is_no_data(real, dew(real), real, ["fogged", "blurred"], 0)
    with fed_trap() as trap:
        trap.show(real)
        assert trap.show(np.full_like(real, (20, 200, 230))).quality == "good"


def test_what_a_haze_hid_in_the_first_photo_is_counted_as_undated_when_it_lifts(data, detector):
    real = cv2.imread(str(data / "yellow-cards/val/IMG_0212.jpg"))
    with fed_trap() as trap:
        hazy, clear = trap.show(weather.fog(real, 0.75)), trap.show(real)
    assert catch(hazy) < 0.9 * len(detector.detect(real))
    assert trap.total == pytest.approx(len(detector.detect(encode(real))), rel=0.03)
    assert clear.new["other_insect"] <= 2


def test_a_bright_white_board_is_not_burnt_out(data):
    with fed_trap() as trap:
        assert (
            trap.show((data / "glue-boards/val/images/1046357_0.jpg").read_bytes()).quality
            == "good"
        )


def test_a_leaf_in_the_first_photo_neither_blocks_a_clean_card_nor_brings_a_spike(data):
    real = cv2.imread(str(data / "yellow-cards/val/IMG_0212.jpg"))
    for uncovered in card([]), real:
        with fed_trap() as trap:
            trap.show(with_leaf(uncovered, 1))
            assert trap.show(uncovered).new == only_flies(0)


def test_a_whiteout_on_a_light_sheet_is_no_data_and_passes():
    clear = sheet(moths(8))
    with fed_trap("light-sheet", every=timedelta(minutes=1)) as trap:
        for picture in clear, dew(clear), weather.fog(clear, 1), clear, clear:
            trap.show(picture)
    assert [s.quality == "good" for s in trap.summaries] == [True, False, False, True, True]
    assert trap.total == 8
