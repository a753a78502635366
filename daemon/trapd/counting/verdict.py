"""Counts a photo against the cards as they are stored."""

from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import takewhile

from trapd.counting.card import Card, Sighting
from trapd.counting.exchange import Memories, Remembered, Verdict, Which
from trapd.counting.observe import History, is_earlier_photo_of, observe
from trapd.counting.quality import judge_alone
from trapd.counting.review import correct, mark_up
from trapd.days import night_of
from trapd.errors import TrapError
from trapd.markup import Box, Markup
from trapd.tally import Kind, Quality, Tally


def judge(kind: Kind, zone: tzinfo, region: Box, memories: Memories, sighting: Sighting) -> Verdict:
    if _was_counted_later(kind, zone, memories, sighting):
        # Subscribers have these insects from a later photo, so this one adds none.
        quality, nothing = judge_alone(sighting.view), dict.fromkeys(sighting.found.classes, 0)
        tally = Tally(sighting.found.counts, nothing, nothing)
        return Verdict(quality, Which.LATER, tally if quality is Quality.GOOD else None)

    card = _recall(memories.current)
    history = History(card, lambda: _recall(memories.previous), memories.changed, memories.emptied)
    outcome = observe(kind, zone, history, sighting)
    if isinstance(outcome, Quality):
        return Verdict(outcome)
    last_seen = card.seen if card else None
    memory = outcome.card.to_bytes()
    markup = mark_up(outcome.card, region, sighting.found.classes).to_json()
    verdict = Verdict(Quality.GOOD, outcome.which, outcome.tally, memory, last_seen, markup)
    return verdict.as_baseline() if memories.current and card is None else verdict


def reviewed(kind: Kind, cards: list[Remembered], review: Markup, time: datetime) -> list[Verdict]:
    """For the first card, which is the one under review, and for later ones that it changes."""
    later = filter(None, takewhile(bool, (_recall(memory) for memory, _ in cards)))
    if (card := next(later, None)) is None:
        raise TrapError("the trap no longer remembers that card")
    # When an overlooked insect came is known only on a sheet, or in a tray that was just emptied.
    is_fresh_load = kind is Kind.LIGHT_TRAY and card.photos == 1 and card.individuals.dated.all()
    corrected = correct(
        card, review, time, later, dated=kind is Kind.LIGHT_SHEET or bool(is_fresh_load)
    )
    verdicts = []
    for (card, tally), (_, was) in zip(corrected, cards, strict=False):
        markup = mark_up(card, was.region, was.classes).to_json() if was else None
        verdicts.append(Verdict(Quality.GOOD, Which.SAME, tally, card.to_bytes(), markup=markup))
    return verdicts


def retimed(memory: bytes, times: dict[datetime, datetime]) -> bytes:
    """A card's memory, after the photos at some times have been given others."""
    if (card := _recall(memory)) is None:
        return memory
    seconds = {was.timestamp(): time.timestamp() for was, time in times.items()}
    first_seen = card.individuals.first_seen
    first_seen[:] = [seconds.get(seen, seen) for seen in first_seen.tolist()]
    return replace(card, seen=times.get(card.seen, card.seen)).to_bytes()


def _recall(memory: bytes | None) -> Card | None:
    """An SD card can damage a blob in a way that SQLite does not see, but its zip's CRC does."""
    try:
        return Card.from_bytes(memory) if memory else None
    except Exception:  # zipfile and numpy have many ways to say so
        return None


def _was_counted_later(kind: Kind, zone: tzinfo, memories: Memories, sighting: Sighting) -> bool:
    if memories.later_started is None:
        return False
    if kind is Kind.LIGHT_SHEET:
        return night_of(memories.later_started, zone) == night_of(sighting.time, zone)
    card = _recall(memories.later)
    if card and is_earlier_photo_of(card, sighting):
        return True
    too_little_to_compare = card is None or sighting.found.counted.sum() < 3
    return bool(too_little_to_compare and memories.later_started <= sighting.time)
