"""Catch that stays where it is: on a sticky card, or dead in a tray."""

import numpy as np

from trapd.counting.card import Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.individuals import Individuals
from trapd.counting.matching import (
    Pairs,
    assign,
    distances,
    match_in_place,
    others,
    size_differences,
)
from trapd.counting.view import Mask
from trapd.tally import Tally
from trapdetect.boxes import (
    Floats,
    Indices,
    areas,
    intersections,
    lengths,
    overlapping_pairs,
    sides,
)
from trapdetect.detections import Detections

STRUGGLE = 2.0  # how far an insect can get in glue, in its own lengths
SLIDE = 1000.0  # in a tray it can end up anywhere

_SAME_SPOT = 0.15  # IoU
_SURVIVOR = 0.9  # likeness
_JOSTLE_SAMPLE = 200
_SLUG = 180  # px; a thing so long is counted only once it is seen to stay
_PROBATION = 8  # sightings, after which a catch stays counted however it fades
_PASSING = 2  # sightings, up to which a thing that leaves was never caught
_FORGET_SPECKS = 24  # photos
# How far the mean score must be past the threshold to overturn a verdict. What was not seen
# to arrive needs much more, or a card's specks would trickle into the count as the light changes.
_DOUBT_DATED, _DOUBT_UNDATED = 0.04, 0.15


def start(
    sighting: Sighting, *, dated: bool, leftovers: Individuals | None = None
) -> tuple[Individuals, Tally]:
    """The first photo of a card counts in full, but for `leftovers` that were counted before."""
    found = sighting.found
    fresh = Individuals.first_sighted(found, sighting.time, dated)
    if leftovers is None:
        return fresh, fresh.settle(found.counted, len(fresh))
    rows, columns = match_in_place(leftovers, found, _SAME_SPOT)
    leftovers.sight(rows, found[columns], sighting.time)
    unseen = others(len(found), columns)
    everyone = leftovers + fresh[unseen]
    verdicts = np.append(leftovers.counted, found.counted[unseen])
    return everyone, everyone.settle(verdicts, len(unseen))


def leftovers(
    known: Individuals, witnesses: Indices, comparison: Comparison, *, same: bool
) -> Individuals:
    """What outlasted a change: insects stuck to an emptied tray, or all on a card left in."""
    survived = (comparison.likeness >= _SURVIVOR) & comparison.is_slight
    if survived.sum() < 0.05 * len(witnesses):  # chance does as well on a crowded card
        survived[:] = False
    kept = known[~known.gone] if same else known[witnesses[survived]]
    kept.boxes = comparison.motion.boxes(kept.boxes)
    return kept


def only_jostled(comparison: Comparison, found: Detections) -> bool:
    """Whether nearly every insect in a tray has one of its size lying close by."""
    before, after = comparison.witnesses[:_JOSTLE_SAMPLE], found.boxes
    way = distances(before, after) / lengths(before)[:, None]
    rows, _ = assign(np.where(size_differences(before, after) < 0.25, way, np.inf), limit=1)
    return len(rows) >= 0.7 * len(before)


def update(
    known: Individuals, witnesses: Indices, sighting: Sighting, comparison: Comparison, reach: float
) -> tuple[Individuals, Tally]:
    """Take in another photo of the same card."""
    found, time = sighting.found, sighting.time
    known = known[np.arange(len(known))]
    known.boxes = comparison.motion.boxes(known.boxes)
    rows, columns = match_in_place(known, found, _SAME_SPOT)

    # The detector's word is not enough for a new catch: the card must have changed there.
    unexplained = others(len(found), columns[known.counted[rows]])
    watched, arrived = np.zeros((2, len(found)), bool)
    watched[unexplained] = comparison.seen_before(found.boxes[unexplained])
    arrived[unexplained] = comparison.arrived(found.boxes[unexplained])
    landed = arrived & found.counted

    buried = landed[columns]  # specks that an insect has landed on
    specks, rows, columns = rows[buried], rows[~buried], columns[~buried]
    missing = np.setdiff1d(np.flatnonzero(known.counted & ~known.gone), rows)
    left = np.isin(missing, witnesses[comparison.vanished]) | comparison.bare(known.boxes[missing])
    vanished = missing[left]
    moved = _moved(known.boxes[vanished], found.boxes[landed], reach)
    rows = np.append(rows, vanished[moved[0]])
    columns = np.append(columns, np.flatnonzero(landed)[moved[1]])

    known.gone[vanished] = True
    known.sight(rows, found[columns], time)
    known = known[np.setdiff1d(np.flatnonzero(_worth_keeping(known)), specks)]

    unseen = others(len(found), columns)
    fresh = Individuals.first_sighted(found[unseen], time, dated=(arrived & watched)[unseen])
    caught = landed[unseen] & (sides(fresh.boxes).max(axis=1) < _SLUG)
    everyone = known + fresh
    verdicts = np.append(_reconsider(known, sighting.thresholds), caught)
    return everyone, everyone.settle(verdicts, len(fresh))


def _moved(vanished: Floats, landed: Floats, reach: float) -> Pairs:
    way = distances(vanished, landed) / lengths(vanished)[:, None] / reach
    return assign(np.where(size_differences(vanished, landed) < 0.5, way, np.inf), limit=1)


def _worth_keeping(known: Individuals) -> Mask:
    return known.counted | (~known.gone & (known.misses < _FORGET_SPECKS))


def _reconsider(known: Individuals, thresholds: Floats) -> Mask:
    """Which are insects, on all the evidence so far."""
    margin = known.mean_scores - thresholds[known.likeliest]
    doubt = np.where(known.dated, _DOUBT_DATED, _DOUBT_UNDATED)
    seen_again = (known.misses == 0) & (known.sightings > 1)
    confirmed = ~known.counted & seen_again & (margin >= doubt)
    confirmed[confirmed] = ~_overlap_any(known.boxes[confirmed], known.boxes[known.counted])
    doubted = (margin < -doubt) & (known.sightings <= _PROBATION)
    passed_by = known.gone & (known.sightings <= _PASSING)
    return np.asarray(confirmed | (known.counted & ~doubted & ~passed_by))


def _overlap_any(boxes: Floats, counted: Floats) -> Mask:
    """Whether each box is mostly a part of a counted insect, or mostly holds one."""
    i, j = overlapping_pairs(boxes, counted)
    smaller = np.minimum(areas(boxes[i]), areas(counted[j]))
    return np.isin(np.arange(len(boxes)), i[intersections(boxes[i], counted[j]) > 0.6 * smaller])
