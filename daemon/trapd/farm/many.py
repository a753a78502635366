"""The traps that a hub has heard from."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from trapd.agronomy.logbook import Entry
from trapd.config.hub import HubConfig
from trapd.days import now
from trapd.farm.base import Farm, Handle, UnknownTrapError
from trapd.farm.view import TrapView
from trapd.hub import gaps, roster, set_aside
from trapd.hub.store import SEQS, open_store
from trapd.store import alerts, logbook
from trapd.store.sql import Sql
from trapd.tally import Counts, Kind
from trapd.text import is_plain_name

_UNATTENDED = timedelta(minutes=30)  # a running hub looks at every trap sooner
_TOTALS = f"""
    SELECT streams.trap, class_name, sum(caught) FROM (
        SELECT capture_id / {SEQS} AS stream, class_name, sum(new + undated) AS caught
        FROM counts GROUP BY 1, 2
        UNION ALL
        SELECT capture_id / {SEQS}, class_name, sum(count) FROM adjustments GROUP BY 1, 2
    ) parts JOIN streams ON streams.id = stream GROUP BY 1, 2 ORDER BY 1, 2"""


class HubFarm(Farm):
    def __init__(self, config: HubConfig) -> None:
        self.site = self.config = config
        self.name = config.hub.name

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        with open_store(self.config.database) as store, store.reading() as sql:
            yield sql

    def handle(self, trap: str | None) -> Handle:
        if trap is None:
            raise UnknownTrapError("this is a hub's config, so say which trap with --trap")
        with self.reading() as sql:
            for member in roster.members(sql, self.config, trap) if is_plain_name(trap) else ():
                return _handle(member)
        raise UnknownTrapError(f"the hub has not heard from a trap {trap}")

    def handles(self) -> list[Handle]:
        with self.reading() as sql:
            return sorted(map(_handle, roster.members(sql, self.config)))

    def views(self, trap: Handle | None = None) -> list[TrapView]:
        which = trap.id if trap else None
        with self.reading() as sql:
            raised, missing = alerts.still_open(sql, which), gaps.missing(sql)
            members = list(roster.members(sql, self.config, which))
        long_ago = now() - self.config.hub.silent_after

        def view(member: roster.Member) -> TrapView:
            own, status = _handle(member), member.status
            due = status.next_capture if status.clock_trusted else None
            return TrapView(
                own,
                status,
                member.glance,
                raised[own.id],
                member.heard,
                missing.get(own.id, 0),
                member.retired,
                overdue_since=due if due and due < long_ago else None,
            )

        return sorted(map(view, members), key=lambda view: view.rank)

    def enter(self, trap: Handle, entry: Entry) -> None:
        with open_store(self.config.database) as store, store.writing() as sql:
            logbook.enter(sql, trap.key, entry)
            sql.execute("UPDATE traps SET stale = TRUE WHERE id = ?", [trap.id])

    def totals(self) -> dict[str, Counts]:
        """Each trap's whole catch."""
        totals: dict[str, Counts] = {}
        with self.reading() as sql:
            for trap, name, count in sql.execute(_TOTALS):
                totals.setdefault(trap, {})[name] = int(count)
        return totals

    def problems(self, views: list[TrapView]) -> list[str]:
        """The hub's own."""
        with self.reading() as sql:
            unfit = set_aside.count_since(sql, now() - timedelta(days=1))
            looked = roster.last_looked(sql)
        found = [
            f"[[{kind}]] number {number} applies to no trap; check its crop and traps"
            for kind, rules in self.config.advice.rules.items()
            for number, rule in enumerate(rules, 1)
            if views and not any(rule.applies_to(v.trap.id, v.status.crop) for v in views)
        ]
        if looked and now() - looked > _UNATTENDED:
            when = f"{looked.astimezone(self.config.hub.timezone):%Y-%m-%d %H:%M}"
            found.append(f"the hub has been stopped or without its broker since {when}")
        if unfit:
            found.append(
                f"messages set aside in the last day: {unfit}; see `trapctl hub set-aside`"
            )
        return found


def _handle(member: roster.Member) -> Handle:
    trap = member.status.trap
    return Handle(trap, trap, member.status.kind or Kind.STICKY, member.zone)
