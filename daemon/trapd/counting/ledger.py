"""Catch that stays where it is: on a sticky card, or dead in a tray."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np

from trapd.counting.card import Card, Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.individuals import Individuals
from trapd.counting.matching import match_in_place, match_moved, others
from trapd.counting.view import Mask
from trapd.tally import Tally
from trapdetect.boxes import Floats, Indices, areas, intersections, overlapping_pairs, sides


class Surface(NamedTuple):
    reach: float  # how far an insect can get between photos, in its own lengths
    lets_go: bool  # something that lands may leave again


GLUE = Surface(reach=2, lets_go=True)
TRAY = Surface(reach=1000, lets_go=False)

PASSING_TIME = timedelta(hours=12)  # a thing that has left within this...
_PASSING_SIGHTINGS = 2  # ...and no more sightings than these was never caught

SAME_SPOT = 0.15  # IoU
_SURVIVOR = 0.9  # likeness
_SLUG = 180  # px; a thing so long is counted only once it is seen to stay
_FORGET_SPECKS = 24  # photos
_HAZE_LIFTS = 1.7  # contrast, against the best so far, at which the card is judged afresh


def leftovers(card: Card, comparison: Comparison) -> Individuals:
    """What outlasted a change: insects stuck to an emptied tray, or all on a card left in."""
    exact = (comparison.likeness >= _SURVIVOR) & comparison.is_slight
    if comparison.still_there.sum() > 0.85 * len(card.witnesses):
        rows = np.flatnonzero(~card.individuals.gone)
    elif comparison.shows_the_same_insects:
        rows = card.witnesses[comparison.still_there]
    else:  # on a crowded card, chance alone leaves a few
        rows = card.witnesses[exact & (exact.sum() >= 0.05 * len(exact))]
    known = card.individuals
    # What a person has ruled out goes along too; `start` keeps it only if it is still in place.
    ruled_out = np.flatnonzero(known.ruled & ~known.counted & (known.misses == 0))
    return known[np.union1d(rows, ruled_out)].moved(comparison.motion)


def start(leftovers: Individuals, sighting: Sighting, *, dated: bool) -> tuple[Individuals, Tally]:
    """The first photo of a card counts in full, but for `leftovers` that were counted before."""
    found = sighting.found
    rows, columns = match_in_place(leftovers, found, SAME_SPOT)
    leftovers.sight(rows, found[columns])
    leftovers = leftovers[leftovers.counted | ~leftovers.ruled | (leftovers.misses == 0)]
    unseen = found[others(len(found), columns)]
    everyone = leftovers + Individuals.first_sighted(unseen, sighting.time, dated)
    return everyone, everyone.settle(np.append(leftovers.counted, unseen.counted), len(unseen))


def update(
    card: Card, sighting: Sighting, comparison: Comparison, surface: Surface
) -> tuple[Individuals, Tally]:
    """Take in another photo of the same card. Rows number individuals; columns, detections."""
    known, found = card.individuals.moved(comparison.motion), sighting.found
    rows, columns = match_in_place(known, found, SAME_SPOT)

    # The detector's word is not enough for a new catch: the card must have changed there.
    arrived = np.zeros(len(found), bool)
    unexplained = others(len(found), columns[known.counted[rows]])
    arrived[unexplained] = comparison.arrived(found.boxes[unexplained])
    landed = arrived & found.counted
    buried = landed[columns]  # a speck that an insect has landed on gives way to it
    known.gone[rows[buried]] = True

    vanished = _vanished(card, known, rows, comparison)
    known.gone[vanished] = True
    movers, landings = match_moved(
        known.boxes[vanished], found.boxes[landed], surface.reach, size_change=0.5
    )
    seen_rows = np.append(rows[~buried], vanished[movers])
    seen_columns = np.append(columns[~buried], np.flatnonzero(landed)[landings])
    known.sight(seen_rows, found[seen_columns])
    known = known[known.counted | (~known.gone & (known.ruled | (known.misses < _FORGET_SPECKS)))]

    unseen = others(len(found), seen_columns)
    dated = arrived[unseen] & comparison.seen_before(found.boxes[unseen])
    fresh = Individuals.first_sighted(found[unseen], sighting.time, dated)
    caught = landed[unseen] & ~(surface.lets_go & (sides(fresh.boxes).max(axis=1) > _SLUG))
    everyone = known + fresh
    verdicts = np.append(_reconsider(known, sighting, surface), caught)
    if card.clarity * comparison.contrast > _HAZE_LIFTS:
        verdicts &= everyone.dated
        verdicts[match_in_place(everyone, found[found.counted], min_iou=0.99)[0]] = True
    return everyone, everyone.settle(verdicts, len(fresh))


def _vanished(card: Card, known: Individuals, matched: Indices, comparison: Comparison) -> Indices:
    """The counted insects that were not found, and whose spot is now bare."""
    missing = np.setdiff1d(np.flatnonzero((known.counted | known.ruled) & ~known.gone), matched)
    faded = np.isin(missing, card.witnesses[comparison.vanished])
    return missing[faded | comparison.bare(known.boxes[missing])]


def _reconsider(known: Individuals, sighting: Sighting, surface: Surface) -> Mask:
    """Which are insects, on all the evidence so far."""
    seen_again = (known.misses == 0) & (known.sightings > 1)
    confirmed = ~known.counted & seen_again & (known.margins(sighting.thresholds) >= known.doubt)
    confirmed[confirmed] = ~_overlap_any(known.boxes[confirmed], known.boxes[known.counted])

    is_recent = known.dated & (known.first_seen >= (sighting.time - PASSING_TIME).timestamp())
    passed_by = surface.lets_go & known.gone & is_recent & (known.sightings <= _PASSING_SIGHTINGS)
    return np.asarray(confirmed | (known.upheld(sighting.thresholds) & ~passed_by))


def _overlap_any(boxes: Floats, counted: Floats) -> Mask:
    """Whether each box is mostly a part of a counted insect, or mostly holds one."""
    i, j = overlapping_pairs(boxes, counted)
    smaller = np.minimum(areas(boxes[i]), areas(counted[j]))
    return np.isin(np.arange(len(boxes)), i[intersections(boxes[i], counted[j]) > 0.6 * smaller])
