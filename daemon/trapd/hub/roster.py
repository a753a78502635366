"""The traps that the hub has heard from, and the latest of each."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from trapd.advice.glance import Glance
from trapd.config.hub import HubConfig, KnownTrap
from trapd.mqtt.messages import Status
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text, as_time

_LONGEST_WAIT = timedelta(days=400)


@dataclass(frozen=True)
class Member:
    status: Status  # with what the hub's config says of the trap
    zone: tzinfo
    heard: datetime
    due: datetime
    glance: Glance
    retired: bool


def heard_from(sql: Sql, traps: Collection[str], moment: datetime) -> None:
    sql.executemany(
        "INSERT INTO traps (id, heard, stale) VALUES (?, ?, TRUE)"
        " ON CONFLICT (id) DO UPDATE SET heard = excluded.heard, stale = TRUE",
        [(trap, as_text(moment)) for trap in traps],
    )


def note_statuses(sql: Sql, statuses: list[tuple[Status, bool]], now: datetime) -> list[Status]:
    """Each comes with whether it was retained. Returns those that are news."""
    news = []
    for status, retained in {status.trap: (status, kept) for status, kept in statuses}.values():
        # A retained one may be weeks old. Otherwise the trap's clock need not be right.
        heard = min(now, status.time) if retained and status.clock_trusted is not False else now
        plans = status.time, status.next_capture, status.paused_until, status.asleep_until
        due = heard + min(max(filter(None, plans)) - status.time, _LONGEST_WAIT)
        changed = sql.execute(
            "INSERT INTO traps (id, heard, due, status, stale) VALUES (?, ?, ?, ?, TRUE)"
            " ON CONFLICT (id) DO UPDATE SET due = excluded.due, status = excluded.status,"
            " stale = TRUE, heard = CASE"
            " WHEN traps.heard < excluded.heard THEN excluded.heard ELSE traps.heard END"
            " WHERE coalesce(traps.status, '') != excluded.status RETURNING id",
            (status.trap, as_text(heard), as_text(due), status.to_json()),
        )
        news += [status for _ in changed]
    return news


def keep_previews(sql: Sql, previews: Mapping[str, bytes]) -> None:
    sql.executemany(
        "INSERT INTO previews (trap, jpeg) VALUES (?, ?)"
        " ON CONFLICT (trap) DO UPDATE SET jpeg = excluded.jpeg",
        list(previews.items()),
    )


def preview_of(sql: Sql, trap: str) -> bytes | None:
    row = sql.execute("SELECT jpeg FROM previews WHERE trap = ?", [trap]).fetchone()
    return bytes(row[0]) if row else None


def last_looked(sql: Sql) -> datetime | None:
    (looked,) = sql.execute("SELECT max(looked) FROM traps").fetchone()
    return as_time(looked) if looked else None


def members(sql: Sql, config: HubConfig, trap: str | None = None) -> Iterator[Member]:
    known = {entry.id: entry for entry in config.traps}
    which, values = ("", []) if trap is None else ("WHERE id = ?", [trap])
    query = f"SELECT id, heard, coalesce(due, heard), status, glance FROM traps {which}"
    for name, heard, due, said, glance in [*sql.execute(query, values)]:
        status = Status.model_validate_json(said) if said else _unsaid(name, as_time(heard))
        yield Member(
            _amended(status, known[name]) if name in known else status,
            _zone(status.timezone) or config.hub.timezone,
            as_time(heard),
            max(as_time(due), as_time(heard)),
            Glance.model_validate_json(glance) if glance else Glance(),
            retired=name in known and known[name].retired,
        )


def _unsaid(trap: str, time: datetime) -> Status:
    nothing: dict[str, Any] = {
        "next_capture": None,
        "paused_until": None,
        "outbox": 0,
        "disk_free": 0,
    }
    return Status(trap=trap, stream="", seq=0, time=time, problems=[], **nothing)


def _amended(status: Status, known: KnownTrap) -> Status:
    days = known.lure_lasts and known.lure_lasts / timedelta(days=1)
    given = {"crop": known.crop, "block": known.block, "lure": known.lure, "lure_days": days}
    return status.model_copy(update={key: value for key, value in given.items() if value})


def _zone(name: str | None) -> ZoneInfo | None:
    return ZoneInfo(name) if name and name in _zones() else None


_zones = cache(available_timezones)
