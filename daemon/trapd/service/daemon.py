"""`trapctl run`: ties the trap to its schedule, its lamp, the broker and the control socket."""

import gc
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime, timedelta

from trapd.config import Config
from trapd.days import now
from trapd.devices import board, clock
from trapd.errors import BusyError, NoPhotoError
from trapd.memory import return_large_blocks
from trapd.mqtt.messages import Status, Summary, topic
from trapd.mqtt.publisher import Publisher
from trapd.service import requests, watchdog
from trapd.service.adviser import Adviser, Advising
from trapd.service.control import serving
from trapd.service.doorman import dashboard_on_demand
from trapd.service.faults import Faults
from trapd.service.lamp import Lamp
from trapd.service.opening import Opened, open_trap
from trapd.service.requests import Pulse, Reply, Request
from trapd.service.scheduler import Scheduler
from trapd.service.solar import Sleeper
from trapd.service.status_message import status_of
from trapd.service.wording import describe_summary
from trapd.store import overview
from trapd.store.restoring import STAGED
from trapd.tally import Quality
from trapd.timetable.captures import WindowedInterval

log = logging.getLogger(__name__)

# After a failed or unusable photo. Then the timetable again, or a dark night would drain a battery.
RETRIES = timedelta(minutes=1), timedelta(minutes=5), timedelta(minutes=15)
_TICK = 2  # s; a Pi shows a sag in its supply for about this long
_SAG_REMEMBERED = 24 * 3600  # s
_STREAMS_TOLD = 20


def run_trap(config: Config, stop: threading.Event) -> None:
    """Starts over whenever the database has to be replaced by a backup."""
    return_large_blocks()
    gc.freeze()
    gc.set_threshold(700)  # Python's own, which the short commands raise
    has_run = False
    while not stop.is_set():
        try:
            with open_trap(config, thorough=True) as opened:
                opened.worker.bench.model()  # a bad one should stop the daemon now, in plain sight
                has_run = True
                Daemon(config, opened).run(stop)
        except BusyError:
            if not has_run:
                raise
            watchdog.notify(watchdog.GIVE_MORE_TIME)  # a command took the lock while it was free
            stop.wait(0.2)


class Daemon:
    def __init__(self, config: Config, opened: Opened) -> None:
        self._config, self._database, self._trap = config, opened.database, opened.trap
        self._faults = Faults()
        self._scheduler = Scheduler(config.timetable, self._capture_on_time)
        self._lamp = Lamp(config.lamp_plan, self._trap, self._faults)
        self._watchdog = watchdog.Watchdog(self._stalls)
        self._sleeper = config.solar and Sleeper(config.solar, self._database)
        self._publisher = config.mqtt and Publisher(
            config.mqtt, config.trap.id, self._database, self._status
        )
        self._adviser = Adviser(config, self._database)
        self._advising = Advising(self._adviser, self._faults, self._pulse, self._publish)
        with self._database.connection() as connection:
            streams = overview.streams(connection, topic(config.trap.id, "summary"))
        self._streams = [*streams.items()][-_STREAMS_TOLD:]
        self._retries = RETRIES[:1] if config.solar else RETRIES
        self._failures = 0  # in a row
        self._out_of_photos = False
        self._on_duty_since = now()
        self._synchronised = False
        self._sagged_at = -float("inf")
        self._must_reopen = self._stopping = False

    def run(self, stop: threading.Event) -> None:
        with ExitStack() as running:
            if self._publisher:
                running.enter_context(closing(self._publisher)).start()
            running.enter_context(closing(self._scheduler)).start()
            running.enter_context(closing(self._advising)).start()
            running.enter_context(serving(self._config.storage.dir, self._answer))
            running.enter_context(dashboard_on_demand(self._config, "trap"))
            watchdog.notify("READY=1")
            log.info("trap %s is running", self._config.trap.id)
            wait = self._tick()
            if self._trap.is_recovering:
                self._scheduler.run_aside(self._recover)
            else:
                self._catch_up()
            while not (stop.wait(wait) or self._must_reopen or self._database.damaged):
                wait = self._tick()
            log.info("stopping" if stop.is_set() else "reopening the database")
            watchdog.notify("STOPPING=1" if stop.is_set() else watchdog.GIVE_MORE_TIME)
            self._stopping = True
            self._announce()

    def _tick(self) -> float:
        """Returns the seconds until the next."""
        self._watchdog.feed()
        self._follow_clock()
        if board.under_voltage():
            self._sagged_at = time.monotonic()
        if self._sleeper:
            self._consider_sleep(self._sleeper)
        return self._lamp.tend(
            timedelta(seconds=min(_TICK, self._watchdog.interval))
        ).total_seconds()

    def _stalls(self) -> Iterator[str]:
        if (self._trap.turn.held_for or 0) > watchdog.LONGEST_STEP:
            yield "a capture is stuck"
        if not self._scheduler.is_alive:
            yield "the scheduler has stopped"
        if self._publisher and self._publisher.is_stuck(watchdog.LONGEST_STEP):
            yield "the publisher is stuck"

    def _follow_clock(self) -> None:
        was_synchronised, self._synchronised = self._synchronised, clock.is_synchronised()
        if step := self._scheduler.follow_clock():
            log.warning("the clock stepped by %+.0fs; planned again", step)
            self._on_duty_since = now()
        if step or self._synchronised > was_synchronised:
            self._scheduler.run_aside(self._repair_times)

    def _repair_times(self) -> None:
        with self._faults.noted("repairing the captures' times"):
            self._trap.follow_clock()
        self._announce()

    def _recover(self) -> None:
        with self._faults.noted("rebuilding captures after the restore"):
            while self._trap.is_recovering and not self._stopping:
                self._trap.recover_a_little()
        self._announce()
        if not self._stopping:
            self._catch_up()

    def _catch_up(self) -> None:
        """So a first start shows a result at once, and a restart loop takes no extra photos."""
        timetable = self._config.timetable
        if isinstance(timetable, WindowedInterval) and not timetable.window.holds(now()):
            return
        with self._database.connection() as connection:
            last = overview.latest_capture(connection)
        if last is None or timetable.next_after(last.time) <= now():
            self._scheduler.run_within(timedelta(0))

    def _capture_on_time(self) -> None:
        if self._trap.paused_until or self._stopping:
            self._on_duty_since = now()
            return
        summary = None
        with self._faults.noted("capture"):
            try:
                summary = self._trap.capture()
            except NoPhotoError as idle:
                if not self._out_of_photos:
                    log.info("%s; waiting for more", idle)
                self._out_of_photos = True
                return
        self._out_of_photos = False
        self._after_capture(summary)

    def _after_capture(self, summary: Summary | None) -> None:
        if summary and summary.quality is Quality.GOOD:
            self._failures = 0
        else:
            if self._failures < len(self._retries):
                self._scheduler.run_within(self._retries[self._failures])
            self._failures += 1
        if summary:
            self._faults.pop("capture", None)
            level = logging.WARNING if self._failures else logging.INFO
            log.log(level, "photo %d: %s", summary.seq, describe_summary(summary))
        self._announce()

    def _consider_sleep(self, sleeper: Sleeper) -> None:
        trap, moment = self._trap, now()
        lit, _ = self._lamp.next_spell(moment, timedelta(days=2))
        needed_at = min(lit, self._scheduler.next_run or moment)
        busy = trap.turn.held_for is not None or bool(trap.paused_until or trap.stay_up_until)
        unsent = not self._advising.is_done or bool(self._publisher and not self._publisher.is_done)
        if sleeper.is_time(needed_at, busy=busy or trap.is_recovering, unsent=unsent):
            with self._faults.noted("going to sleep"):
                sleeper.sleep(needed_at)
            self._announce()

    def _answer(self, request: Request, data: bytes) -> Reply:
        if isinstance(request, requests.AskPulse):
            return Reply(pulse=self._pulse())
        if isinstance(request, requests.Reopen):
            self._must_reopen = (self._config.storage.dir / STAGED).exists()
            return Reply()
        reply = self._trap.answer(request, data)
        if isinstance(request, requests.Capture) and reply.summary:
            self._after_capture(reply.summary)
        elif isinstance(request, requests.Pause):
            log.info("paused" if request.until else "resumed")
            self._lamp.tend(timedelta(seconds=_TICK))
            self._catch_up()
        self._announce()
        return reply

    def _announce(self) -> None:
        self._advising.wake()
        self._publish()

    def _publish(self) -> None:
        if self._publisher:
            self._publisher.wake()

    def _next_capture(self) -> datetime | None:
        paused_until, due = self._trap.paused_until, self._scheduler.next_run
        return self._config.timetable.next_after(paused_until) if paused_until else due

    def _pulse(self) -> Pulse:
        publisher = self._publisher
        return Pulse(
            next_capture=self._next_capture(),
            broker_connected=bool(publisher and publisher.connected),
            broker_trouble=publisher.trouble if publisher else None,
            lamp_on=self._lamp.is_on,
            on_duty_since=self._on_duty_since,
            faults=[
                *self._faults.values(),
                *self._adviser.notifier.troubles.values(),
                *(publisher.complaints if publisher else []),
            ],
            sagged=time.monotonic() - self._sagged_at < _SAG_REMEMBERED,
        )

    def _status(self) -> Status:
        pulse = self._pulse()
        with self._database.connection() as connection:
            status = status_of(self._config, connection, pulse)
        earlier = {name: seq for name, seq in self._streams if name != status.stream}
        asleep_until = self._sleeper.asleep_until if self._sleeper else None
        return status.model_copy(update={"earlier_streams": earlier, "asleep_until": asleep_until})
