"""Runs the capture job by the timetable, on APScheduler."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from trapd.days import now
from trapd.timetable.captures import Timetable

_CLOCK_STEP = 5  # s; more than this between the wall clock and the steady one is a step


class _TimetableTrigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, timetable: Timetable) -> None:
        self._timetable = timetable

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        # From now, not from the last run: a clock that leaps from 1970 leaves no runs to list.
        return self._timetable.next_after(max(now, previous_fire_time or now))


class Scheduler:
    def __init__(self, timetable: Timetable, job: Callable[[], None]) -> None:
        self._timetable = timetable
        self._offset = _clock_offset()
        self._executor = ThreadPoolExecutor(1)
        self._scheduler = BackgroundScheduler(timezone=UTC, executors={"default": self._executor})
        self._job = self._scheduler.add_job(
            job, _TimetableTrigger(timetable), misfire_grace_time=None, coalesce=True
        )

    @property
    def next_run(self) -> datetime | None:
        due: datetime | None = getattr(self._job, "next_run_time", None)
        return due

    @property
    def is_alive(self) -> bool:
        return any(thread.name == "APScheduler" for thread in threading.enumerate())

    def start(self) -> None:
        self._scheduler.start()

    def run_within(self, delay: timedelta) -> None:
        """An extra run, unless one is due sooner anyway. The timetable goes on after it."""
        due = now() + delay
        if self.next_run is None or due < self.next_run:
            self._job.modify(next_run_time=due)

    def run_aside(self, job: Callable[[], None]) -> None:
        """Once, as soon as the thread that takes the photos is free."""
        self._scheduler.add_job(job, misfire_grace_time=None)

    def follow_clock(self) -> float:
        """Plan again if the clock has been stepped since the last call, and say by how much."""
        before, self._offset = self._offset, _clock_offset()
        step = self._offset - before
        if abs(step) < _CLOCK_STEP:
            return 0
        # Forwards, the run that was due is made once. Backwards, it may be years away.
        due = self._timetable.next_after(now())
        self._job.modify(next_run_time=min(due, self.next_run or due))
        return step

    def close(self) -> None:
        """Waits for a capture that is under way."""
        if self._scheduler.running:
            self._scheduler.pause()
            self._executor.shutdown()  # first, since the job may still ask for a retry
            self._scheduler.shutdown()


def _clock_offset() -> float:
    return now().timestamp() - time.monotonic()
