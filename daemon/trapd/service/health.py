"""How the trap is doing, for `trapctl status` and the status message."""

import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlalchemy.orm import Session

from trapd.agronomy.periods import By
from trapd.agronomy.report import add_up
from trapd.config import Config
from trapd.config.sections import Source
from trapd.days import now
from trapd.service.requests import Pulse
from trapd.store import captures, history, outbox
from trapd.store.photos import RESERVE_BYTES
from trapd.store.tables import StateRow
from trapd.tally import Counts, Kind, Quality
from trapd.timetable.captures import watch_ends

_LOW_DISK = 3 * RESERVE_BYTES


class LastCapture(BaseModel):
    time: datetime
    quality: Quality


class CardHealth(BaseModel):
    id: int
    since: datetime
    present: Counts
    cover: float
    full: bool
    full_by: datetime | None  # at the rate at which it has filled so far


class BrokerHealth(BaseModel):
    url: str
    connected: bool


class Health(BaseModel):
    trap: str
    kind: Kind
    running: bool
    paused_until: datetime | None
    captures: int
    last_capture: LastCapture | None
    next_capture: datetime | None
    today: Counts | None  # new catch; a light trap's is that of the latest night
    card: CardHealth | None
    lamp_on: bool | None
    outbox: int
    broker: BrokerHealth | None
    disk_free: int
    problems: list[str] = []
    notes: list[str] = []  # worth knowing, but nothing is wrong


def assess(config: Config, session: Session, pulse: Pulse | None) -> Health:
    """`pulse` is None where no daemon runs."""
    state, last, folder = session.get(StateRow, 1), captures.latest(session), config.storage.dir
    paused_until = state.paused_until if state else None
    connected = bool(pulse and pulse.broker_connected)
    health = Health(
        trap=config.trap.id,
        kind=config.trap.kind,
        running=pulse is not None,
        paused_until=paused_until if paused_until and paused_until > now() else None,
        captures=captures.count(session),
        last_capture=LastCapture(time=last.time, quality=Quality(last.quality)) if last else None,
        next_capture=pulse.next_capture if pulse else None,
        today=_today(config, session),
        card=_card(config, session, last.card_id) if last and last.card_id else None,
        lamp_on=bool(pulse and pulse.lamp_on) if config.lamp else None,
        outbox=outbox.count_waiting(session) if config.mqtt else 0,
        broker=BrokerHealth(url=str(config.mqtt.url), connected=connected) if config.mqtt else None,
        disk_free=shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free,
    )
    health.problems = list(_problems(config, health, pulse))
    health.notes = list(_notes(config, health))
    return health


def _today(config: Config, session: Session) -> Counts | None:
    by, zone, moment = By.usual_for(config.trap.kind), config.trap.timezone, now()
    day = by.first_day(moment, zone)
    photos = history.photos_between(session, by.begins(day, zone), by.begins(day + by.step, zone))
    if not any(photo.quality == Quality.GOOD for photo in photos):
        return None
    return add_up(photo.new for photo in photos)


def _card(config: Config, session: Session, card_id: int) -> CardHealth | None:
    if config.trap.kind is Kind.LIGHT_SHEET:
        return None
    if (ends := captures.first_and_last_of_card(session, card_id)) is None:
        return None
    first, last = ends
    cover, full_at = last.cover or 0, config.trap.full_at
    age, growth = last.time - first.time, cover - (first.cover or 0)
    is_filling = cover < full_at and growth >= 0.01 and age >= timedelta(days=1)
    return CardHealth(
        id=card_id,
        since=first.time,
        present={count.class_name: count.present for count in last.counts},
        cover=cover,
        full=cover >= full_at,
        full_by=last.time + age * ((full_at - cover) / growth) if is_filling else None,
    )


def _problems(config: Config, health: Health, pulse: Pulse | None) -> Iterator[str]:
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
    if health.disk_free < _LOW_DISK:
        yield f"the disk is nearly full; photos are not kept below {RESERVE_BYTES // 10**6} MB free"


def _notes(config: Config, health: Health) -> Iterator[str]:
    if health.card and health.card.full:
        yield "the card is full, and counts on it run low; change it"
    if (plan := config.lamp_plan) and (reason := plan.why_off(now())):
        yield f"the lamp stays off: {reason}"
    if config.camera.source is Source.SIMULATED:
        yield "the camera is simulated, and so is the catch"
    if config.trap.kind is Kind.LIGHT_TRAY and config.detector.model is None:
        yield "the bundled model is unvalidated on trays, and misses most of a heap; train your own"
