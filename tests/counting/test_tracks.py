"""The light sheet's tracker, on given detections."""

from datetime import UTC, datetime, timedelta

import numpy as np

from trapd.counting import tracks
from trapd.counting.card import Sighting
from trapd.counting.individuals import Individuals
from trapd.counting.view import View
from trapdetect import Detections

THRESHOLD = 0.5
SHEET = View.of(np.full((1000, 1600, 3), 200, np.uint8))
LARGE_MOTH = [400, 400, 520, 500, 0.9]


def totals(*photos):
    """The catch so far after each photo, which is given as rows of a box and a score."""
    known, catch = None, []
    for number, rows in enumerate(map(np.float32, photos)):
        time = datetime(2024, 6, 3, 22, tzinfo=UTC) + timedelta(minutes=number)
        scores, class_ids = rows[:, 4], np.zeros(len(rows), np.intp)
        found = Detections(("moth",), rows[:, :4], scores, class_ids, scores >= THRESHOLD)
        known = known or Individuals.first_sighted(found[:0], time, dated=True)
        sighting = Sighting(time, SHEET, found, np.array([THRESHOLD]))
        known, tally = tracks.update(known, sighting, number)
        catch.append(tally.new["moth"] + sum(change.count for change in tally.adjustments))
    return np.cumsum(catch).tolist()


def at_rest(*scores):
    return [[[100, 100, 130, 120, score]] for score in scores]


def test_a_stain_that_twice_passes_for_a_moth_is_withdrawn_and_not_counted_again():
    assert totals(*at_rest(0.52, 0.52, 0.3, 0.3, 0.55, 0.55, 0.3)) == [0, 1, 0, 0, 0, 0, 0]


def test_a_moth_that_fades_after_many_photos_stays_counted():
    assert set(totals(*at_rest(*[0.7] * 9, *[0.15] * 20))) == {1}


def test_a_tiny_find_by_a_large_moth_is_counted_only_once_it_walks_away():
    beside, away = [525, 440, 543, 455, 0.8], [570, 440, 588, 455, 0.8]
    assert totals(*[[LARGE_MOTH, beside]] * 3, [LARGE_MOTH, away]) == [1, 1, 1, 2]


def test_a_neighbour_too_large_to_be_a_leg_is_counted_at_once():
    assert totals([LARGE_MOTH, [525, 440, 560, 460, 0.8]]) == [2]
