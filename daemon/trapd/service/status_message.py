"""The trap's health as the `status` message, which is also what its own pages show."""

from datetime import timedelta
from sqlite3 import Connection

from trapd.config import Config
from trapd.days import now
from trapd.mqtt.messages import Status
from trapd.service.health import assess
from trapd.service.requests import Pulse
from trapd.store import overview, reviews

_FROM_HEALTH = (
    *("trap", "kind", "next_capture", "paused_until", "outbox", "disk_free", "problems"),
    *("clock_trusted", "cpu_celsius", "under_voltage", "today", "alerts", "notes"),
)


def status_of(config: Config, connection: Connection, pulse: Pulse | None) -> Status:
    health, trap = assess(config, connection, pulse), config.trap
    (stream, seq), card = overview.position(connection), health.card
    last = overview.latest_capture(connection)
    ends = overview.ends_of_card(connection, last.card) if last and last.card else None
    return Status(
        stream=stream,
        seq=seq,
        time=now().replace(microsecond=0),
        timezone=trap.timezone.key,
        crop=trap.crop,
        block=trap.block,
        lure=trap.lure,
        lure_days=trap.lure_lasts / timedelta(days=1) if trap.lure_lasts else None,
        classes=reviews.classes_of(connection, last.card) if last and last.card else [],
        present=overview.present_in(connection, ends[1]) if ends else None,
        card=card.id if card else None,
        cover=card.cover if card else None,
        card_full=card.full if card else None,
        **{name: getattr(health, name) for name in _FROM_HEALTH},
    )
