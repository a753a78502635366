"""Checks the trap's rules whenever it has news, and sends the alerts."""

import threading
import time
from collections.abc import Callable

from trapd.advice import findings
from trapd.advice.alerting import Herald
from trapd.advice.notifier import RETRY, Notifier
from trapd.advice.situation import Situation
from trapd.config import Config
from trapd.days import now
from trapd.service.faults import Faults
from trapd.service.requests import Pulse
from trapd.service.status_message import status_of
from trapd.store import alerts, notices, overview
from trapd.store.database import Database
from trapd.store.sql import OWN

_DUTY = 0.2  # the share of its time that the trap may spend on this
_FAREWELL = 3  # s


class Adviser:
    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self.notifier = Notifier(config.advice.alerts.urls)
        self._herald = Herald("trap", [notices.PEOPLE] + [notices.BROKER] * bool(config.mqtt))

    def look(self, pulse: Pulse | None) -> bool:
        """Whether the open alerts have changed."""
        config, moment = self._config, now()
        with self._database.connection() as connection:
            status = status_of(config, connection, pulse)
            situation = Situation.read(
                connection, OWN, status, config.trap.timezone, moment, config.advice
            )
            is_whole = not overview.is_rebuilding(connection)
        found = [*findings.of_the_trap(situation), *findings.of_the_catch(situation)]
        with self._database.writing() as sql:
            if is_whole:
                self._herald.settle(sql, OWN, config.trap.id, found, moment)
            return [alert.text for alert in alerts.still_open(sql, OWN)[OWN]] != status.alerts

    def deliver(self) -> None:
        self.notifier.deliver(self._database)


class Advising:
    """The adviser in a thread of its own, so that a slow mail server delays no photo."""

    def __init__(
        self, adviser: Adviser, faults: Faults, pulse: Callable[[], Pulse], tell: Callable[[], None]
    ) -> None:
        self._adviser, self._faults, self._pulse, self._tell = adviser, faults, pulse, tell
        self._news, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="adviser", daemon=True)
        self._working = False

    @property
    def is_done(self) -> bool:
        return not (self._news.is_set() or self._working or self._adviser.notifier.troubles)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._news.set()

    def close(self) -> None:
        self._stop.set()
        self._news.set()
        self._thread.join(_FAREWELL)  # what it has not sent stays in the queue

    def _run(self) -> None:
        while not self._stop.is_set():
            self._working, began = True, time.thread_time()
            self._news.clear()
            with self._faults.noted("checking the alerts"):
                if self._adviser.look(self._pulse()):
                    self._tell()
                self._adviser.deliver()
            self._working = False
            self._stop.wait((time.thread_time() - began) / _DUTY)
            self._news.wait(RETRY)
