"""Decides what a photo shows (the same card, another, or nothing usable) and counts it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import tzinfo
from enum import Enum, auto

import numpy as np

from trapd.counting import ledger, tracks
from trapd.counting.card import Card, Sighting
from trapd.counting.comparison import Comparison
from trapd.counting.individuals import Individuals
from trapd.counting.motion import Motion
from trapd.counting.quality import judge_against, judge_alone, shows_the_same_insects
from trapd.counting.view import COLOUR_STEP
from trapd.days import night_of
from trapd.tally import Kind, Quality, Tally
from trapdetect.boxes import Floats, areas, centres

WEAKEST_SCORE = 0.12  # ask the detector for everything from here up
MAX_DETECTIONS = 20_000

_CLARITY_RECOVERY = 1.02  # for each photo, so that insects may fade over days but not in a fog


class Which(Enum):
    SAME = auto()
    NEW = auto()
    PREVIOUS = auto()  # the card before this one is back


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
        comparison = Comparison(card.view, sighting.view, Motion(), _witness_boxes(card))
    else:
        comparison = _compare(card, sighting)
    same = shows_the_same_insects(comparison)
    quality = judge_against(card, sighting, comparison)
    if quality is not Quality.GOOD and (same or not history.changed):
        return quality

    if kind is Kind.LIGHT_SHEET:
        return _on_sheet(card, sighting, comparison, zone)
    if kind is Kind.LIGHT_TRAY:
        carries_on = (
            same
            or not len(card.witnesses)
            or (not history.emptied and ledger.only_jostled(comparison, sighting.found))
        )
    else:
        same = same and not _lost_many(card, comparison)
        carries_on = same or _lost_only_a_passer_by(card, comparison)
    if carries_on and not history.changed:
        outcome = _continued(kind, Which.SAME, card, sighting, comparison)
    else:
        leftovers = ledger.leftovers(card.individuals, card.witnesses, comparison, same=same)
        counted = ledger.start(sighting, dated=kind is Kind.LIGHT_TRAY, leftovers=leftovers)
        outcome = _outcome(Which.NEW, sighting, *counted)
    return _previous_card_back(kind, history, sighting, outcome) or outcome


def is_earlier_photo_of(later: Card, sighting: Sighting) -> bool:
    """Whether the insects in an old photo are on a card that has been counted since."""
    insects = sighting.found.boxes[sighting.found.counted]
    comparison = Comparison.align(sighting.view, later.view, insects, _witness_boxes(later))
    return shows_the_same_insects(comparison)


def _first(kind: Kind, sighting: Sighting) -> Outcome:
    if kind is Kind.LIGHT_SHEET:
        nobody = Individuals.first_sighted(sighting.found[:0], sighting.time, dated=True)
        return _outcome(Which.NEW, sighting, *tracks.update(nobody, sighting, photos=0))
    return _outcome(Which.NEW, sighting, *ledger.start(sighting, dated=False))


def _on_sheet(card: Card, sighting: Sighting, comparison: Comparison, zone: tzinfo) -> Outcome:
    if night_of(card.seen, zone) != night_of(sighting.time, zone):
        stayers = tracks.stayers(card.individuals, sighting)
        return _outcome(Which.NEW, sighting, *tracks.update(stayers, sighting, photos=0))
    counted = tracks.update(card.individuals, sighting, card.photos)
    return _following(card, comparison, _outcome(Which.SAME, sighting, *counted))


def _continued(
    kind: Kind, which: Which, card: Card, sighting: Sighting, comparison: Comparison
) -> Outcome:
    reach = ledger.SLIDE if kind is Kind.LIGHT_TRAY else ledger.STRUGGLE
    counted = ledger.update(card.individuals, card.witnesses, sighting, comparison, reach)
    return _following(card, comparison, _outcome(which, sighting, *counted))


def _previous_card_back(
    kind: Kind, history: History, sighting: Sighting, outcome: Outcome
) -> Outcome | None:
    """A card that was taken out and put back, or hidden by something that passed for a new one."""
    caught = sum(outcome.tally.new.values()) + sum(outcome.tally.undated.values())
    if caught <= sum(outcome.tally.present.values()) / 2 or not (previous := history.previous()):
        return None
    previous, sighting = _in_common_classes(previous, sighting)
    comparison = _compare(previous, sighting)
    too_few = 0 if comparison.is_slight else 2  # among many insects, so few fit somewhere
    if len(previous.witnesses) <= too_few or np.median(comparison.likeness) < 0.8:
        return None
    return _continued(kind, Which.PREVIOUS, previous, sighting, comparison)


def _lost_many(card: Card, comparison: Comparison) -> bool:
    """Insects do not leave glue in numbers: a card that has lost them only looks like the last."""
    stuck = card.individuals.sightings[card.witnesses] > 1
    return bool((comparison.vanished & stuck).sum() >= max(3, 0.3 * stuck.sum()))


def _lost_only_a_passer_by(card: Card, comparison: Comparison) -> bool:
    """With no insects to go by, or just one that had only now landed, it is the same card."""
    witnesses = card.individuals[card.witnesses[comparison.in_view]]
    if not len(witnesses):
        return not len(card.witnesses)
    return len(witnesses) == 1 and bool(witnesses.dated[0] and witnesses.sightings[0] == 1)


def _compare(card: Card, sighting: Sighting) -> Comparison:
    return Comparison.align(card.view, sighting.view, _witness_boxes(card), sighting.found.boxes)


def _witness_boxes(card: Card) -> Floats:
    return card.individuals.boxes[card.witnesses]


def _in_common_classes(card: Card, sighting: Sighting) -> tuple[Card, Sighting]:
    """The model may have been replaced since the card was last seen."""
    individuals = card.individuals.led_by(sighting.found.classes)
    retired = len(individuals.classes) - len(sighting.thresholds)
    return replace(card, individuals=individuals), replace(
        sighting,
        found=replace(sighting.found, classes=individuals.classes),
        thresholds=np.pad(sighting.thresholds, (0, retired)),
    )


def _outcome(which: Which, sighting: Sighting, individuals: Individuals, tally: Tally) -> Outcome:
    view = sighting.view
    insects = individuals.boxes[individuals.counted & ~individuals.gone]
    card_area = view.card_area(view.card_hue(centres(insects))).sum() * COLOUR_STEP**2
    # Boxes that fall at random overlap, and this is the share that they then cover.
    cover = 1 - float(np.exp(-areas(insects).sum() / max(card_area, 1)))
    return Outcome(which, Card(individuals, view, sighting.time), replace(tally, cover=cover))


def _following(card: Card, comparison: Comparison, outcome: Outcome) -> Outcome:
    clarity = min(1.0, card.clarity * comparison.contrast * _CLARITY_RECOVERY)
    return replace(outcome, card=replace(outcome.card, clarity=clarity, photos=card.photos + 1))
