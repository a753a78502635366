"""Simulated cards through the real model, counting and database."""

from dataclasses import replace
from datetime import timedelta
from itertools import product

import cv2
import numpy as np
import pytest

from benchmarks.harness import catch, fed_trap
from tests.support.scenes import card, flies, only_flies, with_leaf
from trapd.devices.simulated import weather
from trapd.devices.simulated.drawing import Insect
from trapd.service.requests import NewCard


@pytest.fixture
def trap():
    with fed_trap() as trap:
        yield trap


def cards_of(trap):
    return [summary.card for summary in trap.summaries]


def test_what_was_there_is_undated_and_what_lands_is_new(trap):
    first, second, third = (trap.show(card(flies(count))) for count in (12, 15, 15))
    assert (first.undated, first.new) == (only_flies(12), only_flies(0))
    assert (second.undated, second.new) == (only_flies(0), only_flies(3))
    assert (catch(third), third.present) == (0, only_flies(15))
    assert (first.watched_from, second.watched_from) == (None, first.time)


@pytest.mark.parametrize(
    ("count", "bump"),
    [*product([1, 2, 5, 30], [(7, -4, 0.4), (150, 40, 0), (-40, 60, 7)]), (5, (0, 0, 180))],
)
def test_a_bump_catches_nothing(trap, count, bump):
    trap.show(card(flies(count)))
    moved = weather.relight(weather.move(card(flies(count)), *bump), np.random.default_rng(0))
    assert catch(trap.show(moved)) == 0
    assert cards_of(trap) == [1, 1]


def test_a_card_that_slips_under_a_fixed_frame_is_the_same_card(trap):
    def framed(picture):
        for y in range(60, 1536, 60):
            cv2.putText(picture, f"{y} frame", (5, y), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
        return picture

    trap.show(framed(card(flies(8))))
    assert catch(trap.show(framed(weather.move(card(flies(9)), 120, 90)))) == 1
    assert cards_of(trap) == [1, 1]


@pytest.mark.parametrize(("before", "after"), [(25, 25), (25, 0), (3, 3), (2, 0), (4, 40)])
def test_a_changed_card_is_noticed_however_like_the_last(trap, before, after):
    trap.show(card(flies(before)))
    changed = trap.show(card(flies(after, seed=1)))
    assert (changed.card, changed.undated, changed.quality) == (2, only_flies(after), "good")
    assert (changed.watched_from, trap.total) == (None, before + after)


@pytest.mark.parametrize(("count", "shift"), [(1, 0), (20, 70)])
def test_a_card_taken_out_and_put_back_is_not_counted_again(trap, count, shift):
    for picture in card(flies(count)), card([]), weather.move(card(flies(count)), shift, 0):
        trap.show(picture)
    assert (cards_of(trap), trap.total) == ([1, 2, 1], count)


def test_saying_new_card_too_early_counts_nothing_twice(trap):
    trap.show(card(flies(10)))
    trap.trap.answer(NewCard(), b"")
    trap.show(card(flies(10)))
    trap.show(card(flies(11)))
    assert (cards_of(trap), trap.total) == ([1, 2, 2], 11)


@pytest.mark.parametrize("count", [0, 12])
def test_a_slug_that_crosses_the_card_is_no_catch(trap, count):
    trap.show(card(flies(count)))
    for step in range(5):
        picture = card(flies(count))
        cv2.ellipse(picture, (300 + 330 * step, 700), (130, 35), 20, 0, 360, (25, 40, 50), -1)
        assert trap.show(picture).new == only_flies(0)
    trap.show(card(flies(count)))
    assert (trap.total, set(cards_of(trap))) == (count, {1})


@pytest.mark.parametrize("count", [0, 12])
def test_an_insect_that_only_passed_is_withdrawn_from_the_photo_that_saw_it(trap, count):
    _, landed, left = (trap.show(card(flies(n))) for n in (count, count + 1, count))
    assert [(a.time, a.count, a.reason) for a in left.adjustments] == [
        (landed.time, -1, "withdrawn")
    ]
    assert (trap.total, cards_of(trap)) == (count, [1, 1, 1])


def test_insects_that_struggle_fade_or_are_eaten_stay_counted_once(trap):
    insects = flies(12)
    for _ in range(3):
        trap.show(card(insects))
    insects[0] = replace(insects[0], x=insects[0].x + 60, heading=1)
    insects[1] = replace(insects[1], heading=insects[1].heading + 1)
    for left in np.linspace(1, 0.05, 8):
        last = trap.show(cv2.addWeighted(card(insects[:-1]), left, card(insects[:-3]), 1 - left, 0))
    assert (trap.total, set(cards_of(trap))) == (12, {1})
    assert last.present["other_insect"] <= 11


def test_insects_behind_a_small_leaf_are_not_caught_again(trap):
    for picture in card(flies(30)), with_leaf(card(flies(30)), 0.27), card(flies(30)):
        assert trap.show(picture).present == only_flies(30)
    assert (trap.total, cards_of(trap)) == (30, [1, 1, 1])


def test_a_region_leaves_out_what_is_beyond_it():
    insects = [fly for fly in flies(30) if abs(fly.x - 1024) > 50]
    with fed_trap(settings="[camera]\nregion = [0.5, 0, 1, 1]") as trap:
        assert catch(trap.show(card(insects))) == sum(fly.x > 1024 for fly in insects)


def test_a_filling_card_is_reported_full():
    packed = [
        Insect(x * y, x, y, 55, x + y) for x, y in product(range(50, 2000, 62), range(50, 1500, 62))
    ]
    with fed_trap() as trap:
        sparse = trap.show(card(flies(5)))
        crowded = trap.show(card(packed))
    assert 0 < sparse.cover < 0.01
    assert (sparse.card_full, crowded.card_full) == (False, True)


def test_a_third_of_the_catch_being_eaten_changes_neither_card_nor_count(trap):
    for count in 20, 13:
        trap.show(card(flies(count)))
    assert (cards_of(trap), trap.total) == ([1, 1], 20)


def test_what_leaves_between_weekly_photos_was_still_caught():
    with fed_trap(every=timedelta(days=7)) as trap:
        for count in 10, 12, 10:
            trap.show(card(flies(count)))
    assert trap.total == 12


@pytest.mark.parametrize("seed", range(3))
def test_a_few_insects_that_turn_where_they_are_stuck_are_no_change_of_card(trap, seed):
    still, *restless = flies(3, seed)
    trap.show(card([still, *restless]))
    turned = [
        replace(fly, x=fly.x + slip, heading=fly.heading + 3)
        for fly, slip in zip(restless, (15, -15), strict=True)
    ]
    later = trap.show(card([still, *turned]))
    assert (later.card, trap.total) == (1, 3)
