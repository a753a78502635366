"""A solar trap's sleep: between photos the board is off, and its RTC switches it on again."""

import logging
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from trapd.config.sections import SolarSection
from trapd.days import now
from trapd.devices import clock, power
from trapd.errors import DeviceError, StoreError
from trapd.store import outbox
from trapd.store.database import Database

log = logging.getLogger(__name__)

STAY_UP_FILE = Path("/boot/firmware/trapwatch-stay-up")

_TO_BOOT = timedelta(seconds=45)
_SHORTEST = timedelta(minutes=5)  # an alarm that rang during a slow shutdown would be lost
_LONGEST = timedelta(days=1)  # whatever a wrong clock makes of the timetable
_SETTLED = 3  # s with nothing to do, in which a replay request or the time of day may yet arrive
_BETWEEN_TRIES = 120  # s


class Sleeper:
    def __init__(self, settings: SolarSection, database: Database) -> None:
        self._settings, self._database = settings, database
        self.asleep_until: datetime | None = None
        self._busy_at = self._unsent_at = time.monotonic()
        with database.transaction() as session:
            alarm = outbox.state_of(session).wake_at
        # Otherwise somebody has pressed the button or started the daemon, and wants to log in.
        by_alarm = (
            alarm and alarm - _TO_BOOT <= now() and clock.uptime() < _SHORTEST.total_seconds()
        )
        self._not_before = self._busy_at + (
            0 if by_alarm else settings.service_window.total_seconds()
        )

    def is_time(self, needed_at: datetime, *, busy: bool, unsent: bool) -> bool:
        moment = time.monotonic()
        if busy or needed_at - _TO_BOOT - now() < _SHORTEST or STAY_UP_FILE.exists():
            self._busy_at = moment
        if unsent and moment - self._busy_at < self._settings.wait_for_broker.total_seconds():
            self._unsent_at = moment
        return moment >= max(self._not_before, self._busy_at + _SETTLED, self._unsent_at + _SETTLED)

    def sleep(self, needed_at: datetime) -> None:
        self._not_before, self.asleep_until = time.monotonic() + _BETWEEN_TRIES, None
        delay = min(needed_at - _TO_BOOT - now(), _LONGEST)
        power.set_alarm(power.wake_alarm(self._settings.wake_alarm), delay)
        wake_at = (now() + delay).replace(microsecond=0)
        with (
            suppress(StoreError),
            self._database.transaction() as session,
        ):  # the battery comes first
            outbox.set_state(session, wake_at=wake_at)
        log.info("powering off until %s", wake_at)
        self.asleep_until = wake_at
        try:
            power.power_off()
        except DeviceError:
            self.asleep_until = None
            raise
