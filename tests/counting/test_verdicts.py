"""Counting with a scripted detector, for what a real one cannot be made to do on cue."""

from collections import Counter
from datetime import UTC, timedelta
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harness import START
from tests.support.scenes import card, flies
from trapd.counting.card import Card, Sighting
from trapd.counting.matching import assign
from trapd.counting.observe import History, observe
from trapd.counting.view import View
from trapd.tally import Kind
from trapdetect import Detections

OLD = [("moth", 0.9)] * 3


@cache
def view_of(count):
    return View.of(card(flies(count)))


def watch(*photos, kind=Kind.STICKY):
    """Each photo lists a class and a score for each insect on it; a score of 0 is a miss."""
    remembered, tallies = None, []
    for hour, photo in enumerate(photos):
        classes = ("fly", "moth") if ("gnat", 0.9) not in photo else ("gnat",)
        scores = np.array([score for _, score in photo], np.float32)
        boxes = np.array([fly.box for fly in flies(len(photo))])
        class_ids = np.array([classes.index(name) for name, _ in photo])
        found = Detections(classes, boxes, scores, class_ids, scores >= 0.4)[scores > 0]
        time, thresholds = START + timedelta(hours=hour), np.full(len(classes), 0.4)
        sighting = Sighting(time, view_of(len(photo)), found, thresholds)
        outcome = observe(kind, UTC, History(remembered), sighting)
        remembered = Card.from_bytes(outcome.card.to_bytes())
        tallies.append(outcome.tally)
    return tallies, remembered


def changes(tallies):
    return [
        ((a.time - START).seconds // 3600, a.name, a.count, a.reason)
        for tally in tallies
        for a in tally.adjustments
    ]


def test_flicker_is_no_catch():
    tallies, _ = watch(*([*OLD, ("fly", score)] for score in (0.6, 0.3, 0, 0, 0.7, 0, 0.5)))
    assert [sum(tally.new.values()) for tally in tallies] == [0] * 7
    assert (changes(tallies), tallies[-1].present) == ([], {"fly": 1, "moth": 3})


def test_a_late_confirmation_is_dated_to_the_first_sighting():
    tallies, _ = watch(OLD, *([*OLD, ("fly", score)] for score in (0.3, 0.35, 0.9)))
    assert changes(tallies) == [(1, "fly", 1, "confirmed")]
    assert not tallies[-1].adjustments[0].undated


def test_what_the_detector_overlooked_on_a_card_never_becomes_new():
    tallies, _ = watch(*([*OLD, ("fly", score)] for score in (0, 0.9, 0.9)))
    assert not any(any(tally.new.values()) for tally in tallies)
    assert [a.undated for a in tallies[-1].adjustments] == [True]


def test_the_class_is_settled_from_all_sightings():
    tallies, _ = watch(OLD, *([*OLD, (name, 0.8)] for name in ("fly", "moth", "moth", "fly")))
    assert changes(tallies) == [(1, "fly", -1, "reclassified"), (1, "moth", 1, "reclassified")]


def test_a_new_model_renames_the_catch_and_counts_none_of_it_again():
    tallies, _ = watch(OLD, [("gnat", 0.9)] * 3, [("gnat", 0.9)] * 3)
    assert changes(tallies) == [(0, "gnat", 3, "reclassified"), (0, "moth", -3, "reclassified")]
    assert tallies[-1].present == {"gnat": 3, "moth": 0}


looks = st.tuples(st.sampled_from(["fly", "moth"]), st.sampled_from([0, 0.15, 0.35, 0.45, 0.9]))


@pytest.mark.parametrize("kind", Kind)
@settings(max_examples=15)
@given(st.lists(st.lists(looks, min_size=4, max_size=4), min_size=2, max_size=6))
def test_whatever_the_detector_says_the_messages_add_up_to_the_ledger(kind, photos):
    tallies, remembered = watch(*(OLD + photo for photo in photos), kind=kind)
    totals = Counter()
    for tally in tallies:
        totals.update(tally.new)
        totals.update(tally.undated)
    for _, name, count, _ in changes(tallies):
        totals[name] += count
    known = remembered.individuals
    assert totals == Counter(known.classes[i] for i in known.counted_as[known.counted])
    assert totals.total() <= 7


@given(st.integers(0, 999), st.integers(0, 4), st.integers(0, 4))
def test_assignment_is_optimal(seed, rows, columns):
    costs = np.random.default_rng(seed).normal(size=(rows, columns))
    gains = np.pad(costs.clip(max=0), ((0, 4 - rows), (0, 4 - columns)))
    best = min(gains[range(4), order].sum() for order in permutations(range(4)))
    assert costs[assign(costs, limit=0)].sum() == pytest.approx(best)
