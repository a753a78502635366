"""Whether a photo can be believed. A photo that cannot is no data, never a zero."""

from datetime import timedelta

import numpy as np

from trapd.counting.card import Card, Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.view import View
from trapd.tally import Quality
from trapdetect.boxes import centres

_DARK = 30  # of 255, in the brightest part
_CLIPPED = 251
_MARKED = 0.15  # a frame with no deeper mark has no edges to judge
_SHARP = 0.36  # real photos give 0.5 to 0.8; a blur of 6 px, about 0.3
_CLEAR = 0.4  # of the card's best contrast
_UNCOVERED = 0.65  # of the card's area
_PATIENCE = timedelta(days=1)  # after this, what covers the card is taken to be part of it


def judge_alone(view: View) -> Quality:
    if np.percentile(view.colours.max(axis=2), 95) < _DARK:
        return Quality.DARK
    if _clipped_share(view) > 0.9:
        return Quality.BURNT_OUT
    if view.depth > _MARKED and view.sharpness < _SHARP:
        return Quality.BLURRED
    return Quality.GOOD


def judge_against(card: Card, sighting: Sighting, comparison: Comparison) -> Quality:
    """Fog and a leaf look like a clean card, until the photo is held against the last good one."""
    view = sighting.view
    if shows_the_same_insects(comparison) or not len(comparison.witnesses):
        softened = view.sharpness / max(card.view.sharpness, 0.01)
        if card.clarity * comparison.contrast < _CLEAR:
            if _clipped_share(view) > 0.5:
                return Quality.BURNT_OUT
            return Quality.BLURRED if softened < 0.7 else Quality.FOGGED
    if _is_obscured(card, sighting, comparison):
        paleness_before, paleness = (v.colours.min(axis=2).mean() for v in (card.view, view))
        milky = comparison.card_after.mean() < 0.05 and paleness > max(paleness_before, 110)
        return Quality.FOGGED if milky else Quality.COVERED
    return Quality.GOOD


def shows_the_same_insects(comparison: Comparison) -> bool:
    """Whether more of the insects that could be seen are in their places than chance allows."""
    still = int(comparison.still_there.sum())
    visible = int((comparison.in_view & ~comparison.hidden).sum())
    return still >= max(0.35 * visible, min(3, len(comparison.witnesses) / 2), 1)


def _is_obscured(card: Card, sighting: Sighting, comparison: Comparison) -> bool:
    uncovered = comparison.card_after.mean() / max(comparison.card_before.mean(), 1e-6)
    if uncovered >= _UNCOVERED:
        return False
    insects = sighting.found.boxes[sighting.found.counted]
    if len(insects) and sighting.time - card.seen > _PATIENCE:
        return False
    if shows_the_same_insects(comparison):
        return bool(comparison.hidden.mean() > 0.25)  # or else only the light has changed
    if not len(comparison.witnesses) and comparison.overall_likeness > 0.7:
        return False
    on_card = comparison.card_after[sighting.view.cells(centres(insects))]
    is_another_card = (on_card.sum() >= 3 and uncovered > 0.4) or len(insects) >= 15
    return not is_another_card


def _clipped_share(view: View) -> float:
    return float((view.colours[..., 1] >= _CLIPPED).mean())
