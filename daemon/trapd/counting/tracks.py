"""Live insects on a light sheet, which rest, walk, fly off and come back.

A detection continues a track when that is likelier than one insect leaving and another landing.
How often insects arrive, and how often and how far they move, is learnt from the night itself.
"""

from typing import NamedTuple

import numpy as np

from trapd.counting.card import Sighting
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
from trapdetect.boxes import Floats, centres, grown, lengths, overlapping_pairs
from trapdetect.detections import Detections

_RESTING = 0.5  # IoU
_SURE = 0.15  # this far past the threshold, one sighting is enough
_LEG = 0.15  # of an insect's length: how far its legs reach beyond its box...
_FOOT = 0.2  # ...and the most that one of them is boxed at
_SIZE_SPREAD = 0.12  # of one insect's log size, as it turns and opens its wings
_SIZE_RANGE = 2.0  # of log size, over all insects
_OTHER_CLASS = 0.3  # the odds that one insect is given two classes
_MOVE_ODDS_LIMIT = 3  # or wrong pairs would teach it to make more of them
_RETURN = 0.12  # the odds of a return after one photo away, against those of a plain move
_OVERLOOKED = 0.1  # the odds that the detector missed a resting insect
_FIRST_STEP = 0.04  # of the sheet's diagonal: the guess at a move until some have been seen
_RECENT_PHOTOS = 30  # over which arrivals are averaged
_FORGET = 100  # photos


class _Habits(NamedTuple):
    arrivals: float  # for each photo and px²
    move_odds: float  # that an insect missing from its place has moved, and not left
    step: float  # px


def stayers(known: Individuals, sighting: Sighting) -> Individuals:
    """Last night's insects that have not stirred, and so are no catch of tonight's."""
    known = known[(known.counted | known.ruled) & (known.misses == 0)]
    return known[match_in_place(known, sighting.found, min_iou=0.7)[0]]


def update(known: Individuals, sighting: Sighting, photos: int) -> tuple[Individuals, Tally]:
    """Take in the next photo of a night that has had `photos` so far."""
    found = sighting.found
    known = known[known.counted | known.ruled | (known.misses < 3)]
    in_sight = np.flatnonzero(known.misses == 0)
    resting, columns = match_in_place(known[in_sight], found, _RESTING)
    resting = in_sight[resting]

    # Weak detections hold a resting insect's place, but neither start a track nor move one.
    loose = np.setdiff1d(np.flatnonzero(found.counted), columns)
    lost = np.setdiff1d(np.flatnonzero(known.misses < _FORGET), resting)
    pairs = _follow(known[lost], found[loose], _habits(known, sighting, photos))
    movers, landings = lost[pairs[0]], loose[pairs[1]]
    way = centres(found.boxes[landings]) - centres(known.boxes[movers])
    known.moves[movers] += 1
    known.travelled[movers] += np.linalg.norm(way, axis=1)
    known.sight(np.append(resting, movers), found[np.append(columns, landings)])
    known.gone = known.misses > 0

    arrivals = found[loose[others(len(loose), pairs[1])]]
    everyone = known + Individuals.first_sighted(arrivals, sighting.time, dated=True)
    thresholds = sighting.thresholds
    confirmed = everyone.margins(thresholds) >= np.where(everyone.sightings > 1, 0, _SURE)
    confirmed &= ~_may_be_limbs(everyone.boxes, found.boxes[found.counted])
    return everyone, everyone.settle(everyone.upheld(thresholds) | confirmed, len(arrivals))


def _may_be_limbs(boxes: Floats, insects: Floats) -> Mask:
    """A large moth's foot passes for a tiny moth, so one within its reach must first leave it."""
    small, large = overlapping_pairs(boxes, grown(insects, _LEG * lengths(insects)))
    is_tiny = lengths(boxes[small]) < _FOOT * lengths(insects[large])
    return np.isin(np.arange(len(boxes)), small[is_tiny])


def _habits(known: Individuals, sighting: Sighting, photos: int) -> _Habits:
    ages = sighting.time.timestamp() - known.first_seen
    oldest, span = ages.max(initial=0), min(photos, _RECENT_PHOTOS)
    # Those in the night's first photo may have taken any time to gather.
    arrived = (ages < oldest) & (ages * photos <= oldest * span)
    moves, size = int(known.moves.sum()), sighting.view.size
    # Each estimate starts from a guess that a few observations outweigh.
    return _Habits(
        arrivals=float((arrived.sum() + 0.5) / (span + 1) / size.prod()),
        move_odds=0.5 * min(float((moves + 3) / (known.gone.sum() + 3)), _MOVE_ODDS_LIMIT),
        step=float(known.travelled.sum() + 5 * _FIRST_STEP * np.hypot(*size)) / (moves + 5),
    )


def _follow(lost: Individuals, loose: Detections, habits: _Habits) -> Pairs:
    """Pair them so that the odds of "the same insect" over "a newcomer" are greatest."""
    missed, own_length = lost.misses[:, None], lengths(lost.boxes)[:, None]
    apart = distances(lost.boxes, loose.boxes)
    stride = (0.7 * habits.step + own_length / 8) * np.sqrt(1 + missed)
    prior = habits.move_odds * np.where(missed, _RETURN / missed.clip(1.0) ** 2, 1)
    overlooked = _spread(apart, own_length / 12) * _OVERLOOKED / (1 + missed)  # it never left

    misfit = size_differences(lost.boxes, loose.boxes) / _SIZE_SPREAD
    size = 0.375 * (1 + misfit**2 / 4) ** -2.5 * _SIZE_RANGE / _SIZE_SPREAD  # Student's t, 4 df
    kind = np.where(lost.likeliest[:, None] == loose.class_ids, 1, _OTHER_CLASS)
    odds = (prior * _spread(apart, stride) + overlooked) * size * kind / habits.arrivals
    return assign(-np.log(odds + 1e-30), limit=0)


def _spread(apart: Floats, stride: Floats) -> Floats:
    """Student's t (5 df) in the plane: mostly steps, and sometimes a flight."""
    return (1 + (apart / stride) ** 2 / 5) ** -3.5 / (2 * np.pi * stride**2)
