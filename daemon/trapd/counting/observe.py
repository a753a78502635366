"""Decides what a photo shows (the same card, another, or nothing usable) and counts it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo

import numpy as np

from trapd.counting import continuity, ledger, tracks
from trapd.counting.card import Card, Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.exchange import Which
from trapd.counting.individuals import Individuals
from trapd.counting.motion import Motion
from trapd.counting.quality import clarity_after, judge_against, judge_alone
from trapd.counting.view import COLOUR_STEP
from trapd.days import night_of
from trapd.tally import Kind, Quality, Tally
from trapdetect.boxes import areas, centres

WEAKEST_SCORE = 0.12  # ask the detector for everything from here up
MAX_DETECTIONS = 20_000

_NO_SHEET_EMPTIES_IN = timedelta(minutes=30)

Counted = tuple[Individuals, Tally]


@dataclass(frozen=True)
class History:
    card: Card | None = None
    previous: Callable[[], Card | None] = lambda: None  # seldom needed
    changed: bool = False  # a person has said so
    emptied: bool = False  # the tray's own mechanism has run since


@dataclass(frozen=True)
class Outcome:
    which: Which
    card: Card
    tally: Tally


def observe(kind: Kind, zone: tzinfo, history: History, sighting: Sighting) -> Outcome | Quality:
    """The catch in this photo and the card to remember, or why the photo is unusable."""
    if (quality := judge_alone(sighting.view)) is not Quality.GOOD:
        return quality
    if history.card is None:
        return _first(kind, sighting)
    card, sighting = _in_common_classes(history.card, sighting)
    if kind is Kind.LIGHT_SHEET:
        return _on_sheet(card, sighting, zone)
    return _in_place(kind, history, card, sighting)


def is_earlier_photo_of(later: Card, sighting: Sighting) -> bool:
    """Whether the insects in an old photo are on a card that has been counted since."""
    insects = sighting.found.boxes[sighting.found.counted]
    return Comparison.align(sighting.view, later.view, insects, later.boxes).shows_the_same_insects


def _first(kind: Kind, sighting: Sighting) -> Outcome:
    nobody = Individuals.first_sighted(sighting.found[:0], sighting.time, dated=True)
    if kind is Kind.LIGHT_SHEET:
        return _new(sighting, tracks.update(nobody, sighting, photos=0))
    return _new(sighting, ledger.start(nobody, sighting, dated=False))


def _on_sheet(card: Card, sighting: Sighting, zone: tzinfo) -> Outcome | Quality:
    comparison = _compare(card, sighting)
    if comparison.still_there.sum() < max(3, len(card.witnesses) / 3):  # too few to show a bump
        comparison = replace(comparison, motion=Motion())
    if (quality := judge_against(card, sighting, comparison)) is not Quality.GOOD:
        return quality
    is_sudden = len(card.witnesses) >= 5 and sighting.time - card.seen < _NO_SHEET_EMPTIES_IN
    if is_sudden and sighting.view.is_blank and not sighting.found.counted.any():
        return Quality.FOGGED  # on white, a whiteout has no colour to betray it
    known = card.individuals.moved(comparison.motion)
    if night_of(card.seen, zone) != night_of(sighting.time, zone):
        return _new(sighting, tracks.update(tracks.stayers(known, sighting), sighting, photos=0))
    return _continued(card, sighting, comparison, tracks.update(known, sighting, card.photos))


def _in_place(kind: Kind, history: History, card: Card, sighting: Sighting) -> Outcome | Quality:
    """On a sticky card or in a tray."""
    comparison, is_tray = _compare(card, sighting), kind is Kind.LIGHT_TRAY
    quality = judge_against(card, sighting, comparison)
    is_vouched_for = history.changed and quality in (Quality.COVERED, Quality.FOGGED)
    if quality is not Quality.GOOD and (comparison.shows_the_same_insects or not is_vouched_for):
        return quality

    surface = ledger.TRAY if is_tray else ledger.GLUE
    is_same = continuity.same_load if is_tray else continuity.same_card
    if not (history.changed or history.emptied) and is_same(card, sighting, comparison):
        outcome = _continued(
            card, sighting, comparison, ledger.update(card, sighting, comparison, surface)
        )
    else:
        leftovers = ledger.leftovers(card, comparison)
        outcome = _new(sighting, ledger.start(leftovers, sighting, dated=is_tray))
    return _previous_card_back(history, sighting, outcome.tally, surface) or outcome


def _previous_card_back(
    history: History, sighting: Sighting, otherwise: Tally, surface: ledger.Surface
) -> Outcome | None:
    """A card that was taken out and put back, or hidden by something that passed for a new one."""
    caught = sum(otherwise.new.values()) + sum(otherwise.undated.values())
    if caught <= sum(otherwise.present.values()) / 2 or not (card := history.previous()):
        return None
    card, sighting = _in_common_classes(card, sighting)
    comparison = _compare(card, sighting)
    if not continuity.card_is_back(card, comparison):
        return None
    counted = ledger.update(card, sighting, comparison, surface)
    return replace(_continued(card, sighting, comparison, counted), which=Which.PREVIOUS)


def _compare(card: Card, sighting: Sighting) -> Comparison:
    return Comparison.align(card.view, sighting.view, card.boxes, sighting.found.boxes)


def _in_common_classes(card: Card, sighting: Sighting) -> tuple[Card, Sighting]:
    """The model may have been replaced since the card was last seen."""
    individuals = card.individuals.led_by(sighting.found.classes)
    retired = len(individuals.classes) - len(sighting.thresholds)
    return replace(card, individuals=individuals), replace(
        sighting,
        found=replace(sighting.found, classes=individuals.classes),
        thresholds=np.pad(sighting.thresholds, (0, retired)),
    )


def _new(sighting: Sighting, counted: Counted) -> Outcome:
    (individuals, tally), view = counted, sighting.view
    insects = individuals.boxes[individuals.counted & ~individuals.gone]
    card_area = view.card_area(view.card_hue(centres(insects))).sum() * COLOUR_STEP**2
    # Boxes that fall at random overlap, and this is the share that they then cover.
    cover = 1 - float(np.exp(-areas(insects).sum() / max(card_area, 1)))
    return Outcome(Which.NEW, Card(individuals, view, sighting.time), replace(tally, cover=cover))


def _continued(card: Card, sighting: Sighting, comparison: Comparison, counted: Counted) -> Outcome:
    fresh = _new(sighting, counted)
    aged = replace(fresh.card, clarity=clarity_after(card, comparison), photos=card.photos + 1)
    return Outcome(Which.SAME, aged, fresh.tally)
