"""Fetches what the database remembers for a photo, and stores what became of it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sqlalchemy.orm import Session

from trapd.counting.exchange import Memories, Verdict, Which
from trapd.store import cards, outbox
from trapd.store.tables import CaptureRow, CardRow
from trapd.tally import Kind

WatchEnds = Callable[[datetime], datetime]  # by when a good photo needs a successor, or it is a gap


@dataclass(frozen=True)
class Candidates:
    """The cards that a photo may show."""

    kind: Kind
    current: CardRow | None
    previous: CardRow | None
    later: CardRow | None

    @classmethod
    def find(cls, session: Session, kind: Kind, by: datetime | None) -> Self:
        """An old photo goes `by` its time; a live one follows the last, whatever the clock says."""
        current, previous, *_ = [*cards.latest_two(session, kind, by), None, None]
        return cls(kind, current, previous, cards.used_after(session, kind, by) if by else None)

    def memories(self, session: Session) -> Memories:
        state, later = outbox.state_of(session), self.later
        return Memories(
            current=self.current.memory if self.current else None,
            previous=self.previous.memory if self.previous else None,
            later=later.memory if later else None,
            later_started=later.started if later else None,
            changed=state.card_changed and not later,
            emptied=state.tray_emptied and not later,
        )

    def enter(self, session: Session, verdict: Verdict, capture: CaptureRow) -> int | None:
        """Remember the photo's card, and return its number."""
        shown = {Which.SAME: self.current, Which.PREVIOUS: self.previous, Which.LATER: self.later}
        card = shown.get(verdict.which)
        if verdict.memory is None:
            return card.id if card else None
        if not self.later:
            state = outbox.state_of(session)
            state.card_changed = state.tray_emptied = False
        card = card or cards.begin(session, self.kind, capture.time)
        session.add(card)
        cards.remember(card, verdict.memory, capture.time, following=self.current)
        card.markup, card.marked_photo = verdict.markup, capture.photo
        return card.id


def watched_from(verdict: Verdict, kind: Kind, time: datetime, ends: WatchEnds) -> datetime | None:
    # What a sticky card caught after its last photo left the trap with it.
    sees_all = verdict.which is Which.SAME or (
        verdict.which is Which.NEW and kind is not Kind.STICKY
    )
    last = verdict.last_seen
    return last if last and sees_all and last <= time <= ends(last) else None
