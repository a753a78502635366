"""Counts a photo against what the database remembers, and updates that memory."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from trapd.config.sections import TrapSection
from trapd.counting.card import Card, Sighting
from trapd.counting.observe import History, Outcome, Which, is_earlier_photo_of, observe
from trapd.counting.quality import judge_alone
from trapd.days import night_of
from trapd.store import cards, outbox
from trapd.store.tables import CardRow
from trapd.tally import Kind, Quality, Tally

WatchEnds = Callable[[datetime], datetime]  # by when a good photo needs a successor, or it is a gap


@dataclass(frozen=True)
class Entry:
    quality: Quality
    card: int | None
    tally: Tally | None = None
    watched_from: datetime | None = None


def enter(
    session: Session, trap: TrapSection, sighting: Sighting, watch_ends: WatchEnds, *, live: bool
) -> Entry:
    """A `live` photo follows the last one whatever the clock says; another goes by its time."""
    by = None if live else sighting.time
    later = cards.used_after(session, trap.kind, by) if by else None
    if later and _was_counted_on(later, trap, sighting):
        return _already_counted(later, sighting)

    current, previous, *_ = [*cards.latest_two(session, trap.kind, by), None, None]
    state, remembered = outbox.state_of(session), _recall(current)
    history = History(
        remembered,
        previous=lambda: _recall(previous),
        changed=state.card_changed and not later,
        emptied=state.tray_emptied and not later,
    )
    outcome = observe(trap.kind, trap.timezone, history, sighting)
    if isinstance(outcome, Quality):
        return Entry(outcome, current.id if current else None)

    if not later:
        state.card_changed = state.tray_emptied = False
    known = {Which.SAME: current, Which.PREVIOUS: previous}.get(outcome.which)
    row = known or cards.begin(session, trap.kind, sighting.time)
    cards.remember(row, outcome.card.to_bytes(), sighting.time, following=current)
    watched = (
        remembered
        and _sees_all_since_the_last(outcome, trap.kind)
        and remembered.seen <= sighting.time <= watch_ends(remembered.seen)
    )
    return Entry(
        Quality.GOOD, row.id, outcome.tally, remembered.seen if remembered and watched else None
    )


def _recall(row: CardRow | None) -> Card | None:
    return Card.from_bytes(row.memory) if row and row.memory else None


def _sees_all_since_the_last(outcome: Outcome, kind: Kind) -> bool:
    """What a sticky card caught after its last photo left the trap with it."""
    return outcome.which is Which.SAME or (outcome.which is Which.NEW and kind is not Kind.STICKY)


def _was_counted_on(later: CardRow, trap: TrapSection, sighting: Sighting) -> bool:
    if trap.kind is Kind.LIGHT_SHEET:
        return night_of(later.started, trap.timezone) == night_of(sighting.time, trap.timezone)
    card = _recall(later)
    if card and is_earlier_photo_of(card, sighting):
        return True
    too_little_to_compare = card is None or sighting.found.counted.sum() < 3
    return bool(too_little_to_compare and later.started <= sighting.time)


def _already_counted(card: CardRow, sighting: Sighting) -> Entry:
    """Subscribers have these insects from a later photo, so this one adds none."""
    if (quality := judge_alone(sighting.view)) is not Quality.GOOD:
        return Entry(quality, card.id)
    nothing = dict.fromkeys(sighting.found.classes, 0)
    return Entry(quality, card.id, Tally(sighting.found.counts, nothing, nothing))
