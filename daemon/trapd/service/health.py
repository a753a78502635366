"""How the trap is doing, for `trapctl status` and the status message."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from sqlite3 import Connection

from trapd.agronomy.periods import By
from trapd.agronomy.report import add_up
from trapd.config import Config
from trapd.days import now, still_ahead
from trapd.devices import board
from trapd.devices.clock import read_clock
from trapd.service.problems import notes, problems
from trapd.service.requests import Pulse
from trapd.store import alerts, history, overview, space
from trapd.store.sql import OWN
from trapd.tally import Counts, Kind, Quality


@dataclass
class LastCapture:
    time: datetime
    quality: Quality


@dataclass
class CardHealth:
    id: int
    since: datetime
    present: Counts
    cover: float
    full: bool
    full_by: datetime | None  # at the rate at which it has filled so far


@dataclass
class BrokerHealth:
    url: str
    connected: bool


@dataclass
class Health:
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
    clock_trusted: bool
    celsius: float | None  # of the air, at the last capture
    humidity: float | None
    cpu_celsius: float | None
    under_voltage: bool | None  # in the last day; None where the board cannot tell
    alerts: list[str]  # those that are open
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # worth knowing, but nothing is wrong


def assess(config: Config, connection: Connection, pulse: Pulse | None) -> Health:
    """`pulse` is None where no daemon runs."""
    totals, last = overview.totals(connection), overview.latest_capture(connection)
    connected = bool(pulse and pulse.broker_connected)
    health = Health(
        trap=config.trap.id,
        kind=config.trap.kind,
        running=pulse is not None,
        paused_until=still_ahead(totals.paused_until),
        captures=totals.captures,
        last_capture=LastCapture(last.time, last.quality) if last else None,
        next_capture=pulse.next_capture if pulse else None,
        today=_today(config, connection),
        card=_card(config, connection, last.card) if last and last.card else None,
        lamp_on=bool(pulse and pulse.lamp_on) if config.lamp else None,
        outbox=totals.waiting if config.mqtt else 0,
        broker=BrokerHealth(str(config.mqtt.url), connected) if config.mqtt else None,
        disk_free=space.free_bytes(config.storage.dir),
        clock_trusted=read_clock().trusted,
        celsius=last.celsius if last else None,
        humidity=last.humidity if last else None,
        cpu_celsius=board.cpu_celsius(),
        under_voltage=bool(pulse and pulse.sagged) or board.under_voltage(),
        alerts=[alert.text for alert in alerts.still_open(connection, OWN)[OWN]],
    )
    health.problems = list(problems(config, health, pulse))
    health.notes = list(notes(config, health, totals.misdated))
    return health


def _today(config: Config, connection: Connection) -> Counts | None:
    by, zone, moment = By.usual_for(config.trap.kind), config.trap.timezone, now()
    day = by.first_day(moment, zone)
    photos = history.photos_between(
        connection, by.begins(day, zone), by.begins(day + by.step, zone)
    )
    if not any(photo.quality == Quality.GOOD for photo in photos):
        return None
    return add_up(photo.new for photo in photos)


def _card(config: Config, connection: Connection, card_id: int) -> CardHealth | None:
    if config.trap.kind is Kind.LIGHT_SHEET:
        return None
    if (ends := overview.ends_of_card(connection, card_id)) is None:
        return None
    first, last = ends
    cover, full_at = last.cover or 0, config.trap.full_at
    age, growth = last.time - first.time, cover - (first.cover or 0)
    is_filling = cover < full_at and growth >= 0.01 and age >= timedelta(days=1)
    return CardHealth(
        id=card_id,
        since=first.time,
        present=overview.present_in(connection, last),
        cover=cover,
        full=cover >= full_at,
        full_by=last.time + age * ((full_at - cover) / growth) if is_filling else None,
    )
