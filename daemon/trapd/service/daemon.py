"""`trapctl run`: ties the trap to its schedule, its lamp, the broker and the control socket."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

from trapd.config import Config
from trapd.days import now
from trapd.errors import NoPhotoError, TrapError
from trapd.mqtt.messages import Status, Summary
from trapd.mqtt.publisher import Publisher
from trapd.service.control import serving
from trapd.service.health import assess
from trapd.service.requests import AskPulse, Capture, Pause, Pulse, Reply, Request
from trapd.service.scheduler import Scheduler
from trapd.service.trap import Trap
from trapd.service.wording import describe_summary
from trapd.store import captures, outbox
from trapd.store.database import Database
from trapd.tally import Quality
from trapd.timetable.captures import WindowedInterval
from trapdetect import TrapdetectError

log = logging.getLogger(__name__)

# After a failed or unusable photo. Then the timetable again, or a dark night would drain a battery.
RETRIES = timedelta(minutes=1), timedelta(minutes=5), timedelta(minutes=15)
_TICK = 10  # s between looks at the clock


class Daemon:
    def __init__(self, config: Config, database: Database, trap: Trap) -> None:
        self._config, self._database, self._trap = config, database, trap
        self._scheduler = Scheduler(config.timetable, self._capture_on_time)
        self._publisher = config.mqtt and Publisher(
            config.mqtt, config.trap.id, database, self._status
        )
        self._faults: dict[str, str] = {}
        self._failures = 0  # in a row
        self._lamp_on = False
        self._lamp_turn = threading.Lock()
        self._out_of_photos = False
        self._on_duty_since = now()

    def run(self, stop: threading.Event) -> None:
        with ExitStack() as running:
            if self._publisher:
                running.enter_context(closing(self._publisher)).start()
            running.enter_context(closing(self._scheduler)).start()
            running.enter_context(serving(self._config.storage.dir, self._answer))
            log.info("trap %s is running", self._config.trap.id)
            wait = self._tend_lamp()
            self._catch_up()
            while not stop.wait(wait):
                if step := self._scheduler.follow_clock():
                    log.warning("the clock stepped by %+.0fs; planned again", step)
                    self._on_duty_since = now()
                wait = self._tend_lamp()
            log.info("stopping")

    def _catch_up(self) -> None:
        """So a first start shows a result at once, and a restart loop takes no extra photos."""
        timetable = self._config.timetable
        if isinstance(timetable, WindowedInterval) and not timetable.window.holds(now()):
            return
        with self._database.transaction() as session:
            last = captures.latest(session)
        if last is None or timetable.next_after(last.time) <= now():
            self._scheduler.run_within(timedelta(0))

    def _capture_on_time(self) -> None:
        if self._trap.paused_until:
            self._on_duty_since = now()
            return
        summary = None
        with self._noting_faults("capture"):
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
            if self._failures < len(RETRIES):
                self._scheduler.run_within(RETRIES[self._failures])
            self._failures += 1
        if summary:
            self._faults.pop("capture", None)
            level = logging.WARNING if self._failures else logging.INFO
            log.log(level, "photo %d: %s", summary.seq, describe_summary(summary))
        self._announce()

    def _tend_lamp(self) -> float:
        """Returns the seconds until it needs looking at again."""
        if (plan := self._config.lamp_plan) is None:
            return _TICK
        with self._lamp_turn:
            moment = now()
            far_off = moment + timedelta(seconds=_TICK)
            lit, out = next(plan.spells(moment, until=far_off), (far_off, far_off))
            on = lit <= moment and not self._trap.paused_until
            with self._noting_faults("lamp"):
                self._trap.rig.switch_lamp(on=on)
                if on != self._lamp_on:
                    log.info("lamp %s", "on" if on else "off")
                self._lamp_on = on
        return min(_TICK, ((out if lit <= moment else lit) - moment).total_seconds())

    def _answer(self, request: Request, data: bytes) -> Reply:
        if isinstance(request, AskPulse):
            return Reply(pulse=self._pulse())
        reply = self._trap.answer(request, data)
        if isinstance(request, Capture) and reply.summary:
            self._after_capture(reply.summary)
        elif isinstance(request, Pause):
            log.info("paused" if request.until else "resumed")
            self._tend_lamp()
            self._catch_up()
        self._announce()
        return reply

    def _announce(self) -> None:
        if self._publisher:
            self._publisher.wake()

    def _pulse(self) -> Pulse:
        paused_until, due = self._trap.paused_until, self._scheduler.next_run
        return Pulse(
            next_capture=self._config.timetable.next_after(paused_until) if paused_until else due,
            broker_connected=bool(self._publisher and self._publisher.connected),
            broker_trouble=self._publisher.trouble if self._publisher else None,
            lamp_on=self._lamp_on,
            on_duty_since=self._on_duty_since,
            faults=list(self._faults.values()),
        )

    def _status(self) -> Status:
        pulse = self._pulse()
        with self._database.transaction() as session:
            state = outbox.state_of(session)
            health = assess(self._config, session, pulse)
        return Status(
            trap=self._config.trap.id,
            stream=state.stream,
            seq=state.last_seq,
            time=now().replace(microsecond=0),
            next_capture=pulse.next_capture,
            paused_until=health.paused_until,
            outbox=health.outbox,
            disk_free=health.disk_free,
            problems=health.problems,
        )

    @contextmanager
    def _noting_faults(self, job: str) -> Iterator[None]:
        """Whatever goes wrong, the trap goes on, and `status` tells until the job works again."""
        try:
            yield
        except Exception as error:
            fault = f"{job} failed: {error}"
            if self._faults.get(job) != fault:
                log.error("%s", fault, exc_info=not isinstance(error, TrapError | TrapdetectError))
            self._faults[job] = fault
        else:
            self._faults.pop(job, None)
