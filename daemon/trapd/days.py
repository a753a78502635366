"""The trap's own days and nights, which daylight saving makes 23 to 25 hours long."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

NOON = time(12)
EARLIEST = datetime(2027, 1, 1, tzinfo=UTC)  # this code is younger, so such a clock is wrong


class ClockReading(NamedTuple):
    time: datetime
    boot: str  # differs after every boot
    uptime: float  # s
    trusted: bool  # the network has set it


def moment(day: date, clock: time, zone: tzinfo) -> datetime:
    """In UTC. A time that the clocks repeat means the first; one they skip, an hour on."""
    return datetime.combine(day, clock, zone).astimezone(UTC)


def in_utc(when: datetime) -> str:
    return when.astimezone(UTC).isoformat().replace("+00:00", "Z")


def day_of(when: datetime, zone: tzinfo) -> date:
    return when.astimezone(zone).date()


def night_of(when: datetime, zone: tzinfo) -> date:
    """A night runs from noon to noon, and is named after its evening."""
    local = when.astimezone(zone)
    return local.date() - timedelta(days=local.time() < NOON)


def now() -> datetime:
    return datetime.now(UTC)


def still_ahead(until: datetime | None) -> datetime | None:
    """`until`, unless it has passed, or only seems far off because the clock has been reset."""
    moment = now()
    return until if until and moment < until and not moment < EARLIEST <= until else None
