"""Whether a photo shows the card, or the tray load, that the last good one did."""

from datetime import timedelta

import numpy as np

from trapd.counting.card import Card, Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.ledger import PASSING_TIME
from trapd.counting.matching import match_moved
from trapd.counting.view import Mask
from trapdetect.boxes import Floats, centres

_JOSTLE_SAMPLE = 200
_A_CROWD = 3  # insects


def same_card(card: Card, sighting: Sighting, comparison: Comparison) -> bool:
    if not len(card.witnesses):
        return not _is_another_scene(sighting, comparison)
    if comparison.shows_the_same_insects:
        # Insects do not leave glue in such numbers: it only looks like the last card.
        stuck = ~_just_landed(card)
        return bool((comparison.vanished & stuck).sum() < max(_A_CROWD, 0.45 * stuck.sum()))
    if _no_place_is_empty(comparison):
        return True
    is_brief = sighting.time - card.seen <= PASSING_TIME
    return is_brief and _just_landed(card).tolist() == [True]  # a lone insect that only passed


def same_load(card: Card, sighting: Sighting, comparison: Comparison) -> bool:
    if not len(card.witnesses):
        return True
    lost = comparison.vanished.mean()
    is_emptier = sighting.found.counted.sum() < 0.7 * len(card.witnesses)
    if (is_emptier and lost > 0.3) or (_had_time_to_refill(card, sighting) and lost > 0.5):
        return False  # emptied, though much may have stuck
    return comparison.shows_the_same_insects or _only_jostled(card, sighting, comparison)


def card_is_back(card: Card, comparison: Comparison) -> bool:
    too_few = 0 if comparison.is_slight else 2  # among many insects, so few fit somewhere
    return len(card.witnesses) > too_few and bool(np.median(comparison.likeness) >= 0.8)


def _no_place_is_empty(comparison: Comparison) -> bool:
    """Most of a few insects can look different at once, but a new card leaves their places bare."""
    taken = comparison.visible & ~comparison.vanished
    return bool(comparison.is_slight and comparison.still_there.any() and taken.all())


def _just_landed(card: Card) -> Mask:
    witnesses = card.individuals[card.witnesses]
    return np.asarray(witnesses.dated & (witnesses.sightings == 1))


def _is_another_scene(sighting: Sighting, comparison: Comparison) -> bool:
    """A crowd of insects on marks that were not there either: the last photo hid this card."""
    found = sighting.found
    return found.counted.sum() >= _A_CROWD and comparison.other_marks_are_new(found.boxes)


def _had_time_to_refill(card: Card, sighting: Sighting) -> bool:
    filling_took = timedelta(seconds=card.seen.timestamp() - card.individuals.first_seen.min())
    return sighting.time - card.seen >= filling_took / 4


def _only_jostled(card: Card, sighting: Sighting, comparison: Comparison) -> bool:
    """Whether nearly every insect has one of its size close by, and not just through crowding."""
    before, after = comparison.witnesses[:_JOSTLE_SAMPLE], sighting.found.boxes
    if (share := _share_with_a_twin(before, after)) < 0.7:
        return False
    if not _had_time_to_refill(card, sighting):
        return True
    turned_about = np.tile(2 * (centres(after).mean(axis=0) - centres(after)), 2) + after
    return len(before) < _A_CROWD or share - _share_with_a_twin(before, turned_about) >= 0.4


def _share_with_a_twin(before: Floats, after: Floats) -> float:
    rows, _ = match_moved(before, after, reach=1, size_change=0.25)
    return len(rows) / len(before)
