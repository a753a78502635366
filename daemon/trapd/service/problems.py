"""What `status` complains of, and what it only mentions."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from trapd.config import Config
from trapd.days import EARLIEST, now
from trapd.service.requests import Pulse
from trapd.store import backups, overview, space
from trapd.tally import Kind, Quality, Source
from trapd.timetable.captures import watch_ends

if TYPE_CHECKING:
    from trapd.service.health import Health

_HOT = 80  # °C, at which a Pi slows itself down
_BACKUP_OVERDUE = timedelta(days=3)


def problems(config: Config, health: "Health", pulse: Pulse | None) -> Iterator[str]:
    if pulse is None:
        yield "the daemon is not running; try `trapctl run` or `systemctl start trapwatch`"
    else:
        yield from pulse.faults
        if config.mqtt and (pulse.broker_trouble or not pulse.broker_connected):
            yield f"broker {config.mqtt.url}: {pulse.broker_trouble or 'not connected yet'}"
    if last := health.last_capture:
        if last.quality is not Quality.GOOD:
            yield f"the last photo was unusable ({last.quality}); check the lens and the light"
        if pulse and config.camera.source is not Source.FOLDER:
            owed_since = max(last.time, pulse.on_duty_since)
            if now() > watch_ends(config.timetable, owed_since):
                yield "photos are overdue; see the daemon's log"
        if config.sensor.name and health.celsius is None:
            yield f"the sensor {config.sensor.name} gave no reading; run `trapctl doctor`"
    yield from _of_storage(config, health)
    if now() < EARLIEST:
        yield "the clock is wrong; photos get their true times once it is set, before a reboot"
    if health.under_voltage:
        yield "the supply's voltage has sagged in the last day, which can damage the SD card"
    if (health.cpu_celsius or 0) >= _HOT and health.under_voltage is not None:
        yield "the Pi is too hot; shade its box"


def _of_storage(config: Config, health: "Health") -> Iterator[str]:
    storage = config.storage.dir
    if space.is_nearly_full(storage):
        yield "the disk is nearly full of other files, so photos are not kept"
    for note in overview.damage_notes(storage):
        yield (
            f"the database was damaged. {note.read_text()} "
            f"Check the SD card, then move {note.parent} away"
        )
    newest = backups.backups(storage)[:1]
    if (
        newest
        and health.last_capture
        and health.last_capture.time - newest[0].time > _BACKUP_OVERDUE
    ):
        yield "backups are overdue; see the daemon's log"


def notes(config: Config, health: "Health", misdated: int) -> Iterator[str]:
    if health.card and health.card.full:
        yield "the card is full, and counts on it run low; change it"
    if (plan := config.lamp_plan) and (reason := plan.why_off(now())):
        yield f"the lamp stays off: {reason}"
    if misdated:
        yield f"captures dated by a clock that was not set: {misdated}; they are in the totals"
    if config.camera.source is Source.SIMULATED:
        yield "the camera is simulated, and so is the catch"
    if config.trap.kind is Kind.LIGHT_TRAY and config.model == "light-sheet":
        yield "the bundled model is unvalidated on trays, and misses most of a heap; train your own"
