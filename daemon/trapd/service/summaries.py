"""Turns what is stored into the next message of the stream."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from trapd.config.sections import TrapSection
from trapd.mqtt.messages import Change, Summary, topic
from trapd.store import outbox
from trapd.store.tables import CaptureRow
from trapd.tally import CORRECTION, Kind, Quality, Tally


def report_capture(
    session: Session, trap: TrapSection, capture: CaptureRow, tally: Tally | None
) -> Summary:
    can_fill = capture.cover is not None and trap.kind is not Kind.LIGHT_SHEET
    return _enqueue(
        session,
        trap,
        time=capture.time,
        source=capture.source,
        model=capture.model,
        photo=capture.photo,
        quality=capture.quality,
        card=capture.card_id,
        cover=capture.cover,
        card_full=(capture.cover or 0) >= trap.full_at if can_fill else None,
        watched_from=capture.watched_from,
        present=tally.present if tally else None,
        new=tally.new if tally else None,
        undated=tally.undated if tally else None,
        adjustments=[Change(**vars(change)) for change in (tally.adjustments if tally else [])],
        clock_trusted=capture.clock_trusted,
        celsius=capture.celsius,
        humidity=capture.humidity,
    )


def report_correction(
    session: Session,
    trap: TrapSection,
    time: datetime,
    changes: Sequence[Change] = (),
    **news: Any,
) -> None:
    """It reads as the last good photo with no catch, so a subscriber needs no special case."""
    good = select(CaptureRow).where(CaptureRow.quality == Quality.GOOD)
    last = session.scalars(good.order_by(CaptureRow.id.desc()).limit(1)).first()
    present = {count.class_name: count.present for count in last.counts} if last else {}
    nothing = dict.fromkeys(present, 0)
    _enqueue(
        session,
        trap,
        time=time,
        source=CORRECTION,
        model=last.model if last else "",
        quality=Quality.GOOD,
        card=last.card_id if last else None,
        present=present,
        new=nothing,
        undated=nothing,
        adjustments=changes,
        **news,
    )


def _enqueue(session: Session, trap: TrapSection, **fields: Any) -> Summary:
    state = outbox.state_of(session)
    state.last_seq += 1
    summary = Summary(
        trap=trap.id, kind=trap.kind, stream=state.stream, seq=state.last_seq, **fields
    )
    outbox.enqueue(
        session, summary.stream, summary.seq, topic(trap.id, "summary"), summary.to_json()
    )
    return summary
