"""Gives captures their true times once the clock has been set: each knows its uptime."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import false, select, update
from sqlalchemy.orm import Session, selectinload

from trapd.config.sections import TrapSection
from trapd.days import EARLIEST, ClockReading
from trapd.mqtt.messages import Change, Retimed
from trapd.service.bookkeeping import WatchEnds
from trapd.service.summaries import report_correction
from trapd.store import cards
from trapd.store.database import Database
from trapd.store.tables import AdjustmentRow, CaptureRow
from trapd.tally import Quality, Reason

if TYPE_CHECKING:
    from trapd.worker.bench import Bench

_HARMLESS = timedelta(minutes=1)
_IN_A_MESSAGE = 200  # captures

Times = dict[datetime, datetime]


def repair_times(
    database: Database, trap: TrapSection, clock: ClockReading, bench: "Bench", ends: WatchEnds
) -> int:
    """Returns how many captures were moved. Those of an earlier boot are beyond help."""
    if clock.time < EARLIEST:
        return 0
    is_doubtful = (CaptureRow.clock_trusted == false()) & (CaptureRow.boot == clock.boot)
    doubtful = select(CaptureRow).where(is_doubtful)
    with database.transaction() as session:
        # This runs before every capture, so all of them agree with the last.
        last = session.scalars(doubtful.order_by(CaptureRow.id.desc()).limit(1)).first()
        if last is None:
            return 0
        captures: Sequence[CaptureRow] = []
        if abs(_true_time(last, clock) - last.time) > _HARMLESS:
            with_counts = doubtful.options(selectinload(CaptureRow.counts))
            captures = session.scalars(with_counts.order_by(CaptureRow.id)).all()
            _move(session, trap, captures, clock, bench, ends)
        if clock.trusted:
            session.execute(update(CaptureRow).where(is_doubtful).values(clock_trusted=True))
    return len(captures)


def _true_time(capture: CaptureRow, clock: ClockReading) -> datetime:
    return clock.time - timedelta(seconds=round(clock.uptime - (capture.uptime or 0)))


def _move(
    session: Session,
    trap: TrapSection,
    captures: Sequence[CaptureRow],
    clock: ClockReading,
    bench: "Bench",
    ends: WatchEnds,
) -> None:
    good = [capture for capture in captures if capture.quality == Quality.GOOD]
    times = {capture.time: _true_time(capture, clock) for capture in good}
    catch = _move_adjustments(session, times, told_from=captures[0].id)
    reports = []
    for capture in captures:
        was, capture.time = capture.time, _true_time(capture, clock)
        if capture.watched_from:  # the photo before may turn out to be from before a long power cut
            since = times.get(capture.watched_from, capture.watched_from)
            capture.watched_from = since if since <= capture.time <= ends(since) else None
        moved = catch.pop(capture.time, Counter())
        for count in capture.counts:
            moved.update(
                {(count.class_name, False): count.new, (count.class_name, True): count.undated}
            )
        retimed = Retimed(was=was, time=capture.time, watched_from=capture.watched_from)
        reports.append((retimed, moved))

    last_used = {capture.card_id: capture.time for capture in good}
    for card in cards.reordered(session, last_used):
        card.started = times.get(card.started, card.started)
        card.memory = card.memory and bench.retime(card.memory, times)

    for start in range(0, len(reports), _IN_A_MESSAGE):
        some = reports[start : start + _IN_A_MESSAGE]
        changes = [
            Change(time=time, name=name, count=sign * count, undated=undated, reason=Reason.RETIMED)
            for retimed, moved in some
            for (name, undated), count in moved.items()
            for time, sign in ((retimed.was, -1), (retimed.time, 1))
            if count
        ]
        report_correction(
            session, trap, clock.time, changes, retimed=[retimed for retimed, _ in some]
        )


def _move_adjustments(
    session: Session, times: Times, told_from: int
) -> dict[datetime, Counter[tuple[str, bool]]]:
    """Returns what they add up to, by their new time, class and whether they are undated."""
    catch: dict[datetime, Counter[tuple[str, bool]]] = {}
    for row in session.scalars(select(AdjustmentRow).where(AdjustmentRow.capture_id >= told_from)):
        if row.time in times:
            row.time = times[row.time]
            catch.setdefault(row.time, Counter())[row.class_name, row.undated] += row.count
    return catch
