"""Live insects on a light sheet, which rest, walk, fly off and come back.

A detection continues a track when that is likelier than a new arrival in the same place.
The rate of arrivals is the night's own, so a busy night demands a closer fit than a quiet one.
"""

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
from trapd.tally import Tally
from trapdetect.boxes import Floats, lengths
from trapdetect.detections import Detections

_RESTING = 0.5  # IoU
_SURE = 0.15  # this far past the threshold, one sighting is enough
_WANDER = 0.004  # of the sheet's diagonal in a second, growing as a random walk
_SIZE_SPREAD = 0.16  # of one insect's log size, as it turns and opens its wings
_SIZE_RANGE = 2.0  # of log size, over all insects
_OTHER_CLASS = 0.3  # the odds that one insect is given two classes
_RETURN = 0.25  # the odds that an insect that has missed one photo is in the next
_RECENT = 3600  # s over which arrivals are averaged, and a lost insect may walk back in
_RECENT_PHOTOS = 10  # the least, however far apart
_FORGET = 200  # photos


def stayers(known: Individuals, sighting: Sighting) -> Individuals:
    """Last night's insects that have not stirred, and so are no catch of tonight's."""
    known = known[known.counted & (known.misses == 0)]
    return known[match_in_place(known, sighting.found, min_iou=0.7)[0]]


def update(known: Individuals, sighting: Sighting, photos: int) -> tuple[Individuals, Tally]:
    """Take in the next photo of a night that has had `photos` so far."""
    found = sighting.found
    known = known[known.counted | (known.misses < 3)]
    in_sight = np.flatnonzero(known.misses <= 1)
    rows, columns = match_in_place(known[in_sight], found, _RESTING)
    rows = in_sight[rows]

    # Weak detections hold a resting insect's place, but neither start a track nor move one.
    loose = np.setdiff1d(np.flatnonzero(found.counted), columns)
    lost = np.setdiff1d(np.flatnonzero(known.misses < _FORGET), rows)
    density = _arrivals_per_photo(known, sighting, photos) / sighting.view.size.prod()
    moved = _follow(known[lost], found[loose], sighting, density)
    rows, columns = np.append(rows, lost[moved[0]]), np.append(columns, loose[moved[1]])
    known.sight(rows, found[columns], sighting.time)
    known.gone = known.misses > 0

    arrivals = found[loose[others(len(loose), moved[1])]]
    everyone = known + Individuals.first_sighted(arrivals, sighting.time, dated=True)
    margin = everyone.mean_scores - sighting.thresholds[everyone.likeliest]
    confirmed = margin >= np.where(everyone.sightings > 1, 0, _SURE)
    return everyone, everyone.settle(everyone.counted | confirmed, len(arrivals))


def _arrivals_per_photo(known: Individuals, sighting: Sighting, photos: int) -> float:
    """Lately, and leaving out those that the night's first photo found."""
    if not len(known):
        return 1.0
    ages = sighting.time.timestamp() - known.first_seen
    interval = max(float(ages.max()) / max(photos, 1), 1e-3)
    span = min(max(_RECENT / interval, _RECENT_PHOTOS), photos)
    recent = (ages < ages.max()) & (ages <= span * interval)
    return (int(recent.sum()) + 0.5) / (span + 1)


def _follow(lost: Individuals, loose: Detections, sighting: Sighting, density: float) -> Pairs:
    away = np.maximum(sighting.time.timestamp() - lost.last_seen, 1)
    diagonal = float(np.hypot(*sighting.view.size))
    stride = (lengths(lost.boxes) / 4 + _WANDER * diagonal * np.sqrt(np.minimum(away, 300)))[
        :, None
    ]
    apart = distances(lost.boxes, loose.boxes)
    place = 0.7 * _cauchy(apart, stride) + 0.3 * _cauchy(apart, lengths(lost.boxes)[:, None] / 8)

    misfit = size_differences(lost.boxes, loose.boxes) / _SIZE_SPREAD
    size = _SIZE_RANGE / (2.7 * _SIZE_SPREAD) * (1 + misfit**2 / 4) ** -2.5  # Student's t
    kind = np.where(lost.likeliest[:, None] == loose.class_ids, 1, _OTHER_CLASS)
    stayed = np.where(lost.misses == 0, 1, _RETURN / np.maximum(lost.misses, 1) ** 1.5)[:, None]
    return assign(-np.log(stayed * place * size * kind / density + 1e-30), limit=0)


def _cauchy(apart: Floats, stride: Floats) -> Floats:
    """A density in the plane with a long tail: mostly steps, sometimes a flight."""
    return np.asarray(stride / (2 * np.pi * (apart**2 + stride**2) ** 1.5), np.float32)
