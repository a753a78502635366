"""What can be asked about traps, wherever their record is kept."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from datetime import date, timedelta, tzinfo
from typing import TYPE_CHECKING, Any, NamedTuple

from trapd.agronomy import report
from trapd.agronomy.periods import By
from trapd.agronomy.record import Photo
from trapd.config.sections import Site
from trapd.days import NOON, day_of, moment, now
from trapd.errors import TrapError
from trapd.store import history
from trapd.store.sql import Sql
from trapd.tally import Counts, Kind

if TYPE_CHECKING:
    from trapd.advice.situation import Situation
    from trapd.agronomy.logbook import Deed, Entry
    from trapd.farm.view import TrapView


class UnknownTrapError(TrapError):
    pass


class Handle(NamedTuple):
    """The little that it takes to read a trap's record."""

    id: str
    key: str  # in the store
    kind: Kind
    zone: tzinfo


class Report(NamedTuple):
    trap: str
    by: By
    totals: Counts
    rows: list[report.Row]

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"rows": [asdict(row) for row in self.rows]}


class Farm(ABC):
    site: Site
    name: str

    @abstractmethod
    def reading(self) -> AbstractContextManager[Sql]: ...

    @abstractmethod
    def handle(self, trap: str | None) -> Handle:
        """A lone trap need not be named."""

    def handles(self) -> list[Handle]:
        return [self.handle(None)]

    @abstractmethod
    def views(self, trap: Handle | None = None) -> list["TrapView"]:
        """Of one trap or of all, those that most need attention first."""

    @abstractmethod
    def enter(self, trap: Handle, entry: "Entry") -> None: ...

    def photos(
        self, trap: Handle, by: By, since: date | None = None, until: date | None = None
    ) -> list[Photo]:
        """Those of the days, or the nights, from `since` to `until`."""
        if since and until and since > until:
            raise TrapError(f"the first day, {since}, is after the last")
        first, last = since or date(1900, 1, 1), until or date(9000, 1, 1)
        start, end = by.begins(first, trap.zone), by.begins(last + timedelta(days=1), trap.zone)
        with self.reading() as sql:
            return history.photos_between(sql, start, end, trap.key)

    def report(self, trap: Handle, by: By | None, since: date | None, until: date | None) -> Report:
        by = by or By.usual_for(trap.kind)
        photos, today = self.photos(trap, by, since, until), by.first_day(now(), trap.zone)
        rows = report.rows(photos, by, trap.zone, since, until and min(until, today))
        return Report(trap.id, by, report.totals(photos), rows)

    def situation(self, view: "TrapView", reach: timedelta = timedelta(0)) -> "Situation":
        from trapd.advice.situation import Situation

        trap = view.trap
        with self.reading() as sql:
            return Situation.read(
                sql, trap.key, view.status, trap.zone, now(), self.site.advice, reach
            )

    def log(self, trap: Handle) -> list["Entry"]:
        from trapd.store import logbook

        with self.reading() as sql:
            return logbook.entries(sql, trap.key)

    def add_to_log(
        self,
        trap: Handle,
        kind: "Deed",
        day: date | None,
        subject: str,
        count: int | None,
        note: str,
    ) -> "Entry":
        from trapd.agronomy.logbook import Deed, Entry

        today = day_of(now(), trap.zone)
        if day and day > today:
            raise TrapError(f"{day} is still to come; log what has been done")
        when = moment(day, NOON, trap.zone) if day and day < today else now().replace(microsecond=0)
        subject = self._pest_named(subject) if kind is Deed.BIOFIX else subject.strip()
        try:
            entry = Entry(when, kind, subject, count, note.strip())
        except ValueError as error:
            raise TrapError(str(error)) from None
        self.enter(trap, entry)
        return entry

    def remove_from_log(self, trap: Handle, entry_id: str) -> None:
        if (entry := next((e for e in self.log(trap) if e.id == entry_id), None)) is None:
            raise TrapError(f"the log of {trap.id} has no entry {entry_id}")
        self.enter(trap, replace(entry, removed=True))

    def _pest_named(self, typed: str) -> str:
        """A trap without any [[pest]] takes any name, since its hub may have that pest."""
        names, typed = (
            {pest.name.casefold(): pest.name for pest in self.site.advice.pest},
            typed.strip(),
        )
        if not typed and len(names) == 1:
            return next(iter(names.values()))
        if typed and (typed.casefold() in names or not names):
            return names.get(typed.casefold(), typed)
        raise TrapError(
            f"say which pest the biofix is for: {', '.join(names.values()) or 'its name'}"
        )
