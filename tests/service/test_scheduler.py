"""The real APScheduler, under a wall clock that can be stepped."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from scripts.loopback import wait_for
from trapd.service.scheduler import Scheduler
from trapd.timetable.captures import Interval

YEAR = timedelta(days=365)


@pytest.fixture
def clock(monkeypatch):
    class Clock(datetime):
        offset = timedelta(0)

        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + cls.offset

    monkeypatch.setattr("trapd.days.datetime", Clock)
    monkeypatch.setattr("apscheduler.schedulers.base.datetime", Clock)
    return Clock


@pytest.mark.parametrize("step", [50 * YEAR, -5 * YEAR])
def test_a_stepped_clock_brings_no_burst_and_no_stall(clock, step):
    runs = []
    timetable = Interval(timedelta(seconds=1), UTC)
    with closing(Scheduler(timetable, lambda: runs.append(clock.now(UTC)))) as scheduler:
        scheduler.start()
        wait_for(lambda: runs, "the first run")
        clock.offset, before = step, len(runs)
        assert scheduler.follow_clock() == pytest.approx(step.total_seconds(), abs=1)
        wait_for(lambda: len(runs) >= before + 3, "runs after the step", 10)
    assert runs[before + 2] - runs[before] > timedelta(seconds=0.5)


def test_after_an_extra_run_the_timetable_goes_on():
    runs = []
    with closing(Scheduler(Interval(YEAR, UTC), lambda: runs.append(1))) as scheduler:
        scheduler.start()
        planned = scheduler.next_run
        scheduler.run_within(timedelta(0))
        wait_for(lambda: runs and scheduler.next_run == planned, "the extra run")
    assert runs == [1]
