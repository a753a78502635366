"""Whether a photo can be believed. A photo that cannot is no data, never a zero."""

from datetime import timedelta

import numpy as np

from trapd.counting.card import Card, Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.view import View
from trapd.tally import Quality
from trapdetect.boxes import centres

_DARK = 30  # of 255, in the brightest part
_PALE = 110  # of 255, in the weakest channel
_BLEACHED = 0.42  # the depth of black marks in a burnt-out photo; a white board's are deeper
_SHARP = 0.36  # real photos give 0.5 to 0.8; a blur of 6 px, about 0.3
_CLEAR = 0.4  # of the card's best contrast
_RECOVERY = 1.02  # for each photo, so that insects may fade over days but not in a fog
_UNCOVERED = 0.65  # of the card's area
_PATIENCE = timedelta(days=1)  # after this, a haze or a leaf that lets insects show is accepted


def judge_alone(view: View) -> Quality:
    if np.percentile(view.colours.max(axis=2), 95) < _DARK:
        return Quality.DARK
    if view.clipped > 0.9 and view.depth < _BLEACHED and view.paleness > _PALE:
        return Quality.BURNT_OUT
    if not view.is_blank and view.sharpness < _SHARP:
        return Quality.BLURRED
    return Quality.GOOD


def judge_against(card: Card, sighting: Sighting, comparison: Comparison) -> Quality:
    """Fog and a leaf look like a clean card, until the photo is held against the last good one."""
    before, view = card.view, sighting.view
    if sighting.time - card.seen > _PATIENCE and _shows_enough(card, sighting):
        return Quality.GOOD
    is_recognised = comparison.shows_the_same_insects or not len(card.witnesses)
    faded = is_recognised and card.clarity * comparison.contrast < _CLEAR
    if view.clipped > before.clipped + 0.5 and (faded or (is_recognised and view.clipped > 0.9)):
        return Quality.BURNT_OUT
    if faded:
        return Quality.BLURRED if view.sharpness < 0.7 * before.sharpness else Quality.FOGGED
    if _is_covered(sighting, comparison):
        is_milky = comparison.card_after.mean() < 0.05 and view.paleness > max(
            before.paleness, _PALE
        )
        return Quality.FOGGED if is_milky else Quality.COVERED
    return Quality.FOGGED if comparison.is_smeared else Quality.GOOD


def clarity_after(card: Card, comparison: Comparison) -> float:
    """Never so low that a photo as clear as the one just accepted would be refused."""
    return float(np.clip(card.clarity * comparison.contrast * _RECOVERY, 1.15 * _CLEAR, 1))


def _shows_enough(card: Card, sighting: Sighting) -> bool:
    return bool(sighting.found.counted.sum() >= max(1, len(card.witnesses) / 2))


def _is_covered(sighting: Sighting, comparison: Comparison) -> bool:
    uncovered = comparison.card_after.mean() / max(comparison.card_before.mean(), 1e-6)
    if uncovered >= _UNCOVERED:
        return False
    if comparison.shows_the_same_insects:
        return bool(comparison.hidden.mean() > 0.25)  # or else only the light has changed
    if not len(comparison.witnesses):
        # With no insects to go by, the same marks in another light will do; so will a card's
        # colour after a photo without it, which must have been the covered one.
        uncovered_at_last = sighting.view.has_a_cards_colour > comparison.before.has_a_cards_colour
        if comparison.overall_likeness > 0.7 or uncovered_at_last:
            return False
    insects = sighting.found.boxes[sighting.found.counted]
    on_card = comparison.card_after[sighting.view.cells(centres(insects))].sum()
    is_another_card = (on_card >= 3 and uncovered > 0.4) or len(insects) >= 15
    return not is_another_card
