"""All that the rules know of one trap at one moment."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Self

from trapd.agronomy import report
from trapd.agronomy.logbook import Entry
from trapd.agronomy.periods import By
from trapd.agronomy.record import Photo
from trapd.agronomy.spells import Spell, spell
from trapd.config.advice import Advice
from trapd.days import day_of
from trapd.mqtt.messages import Status
from trapd.store import history, logbook
from trapd.store.sql import Sql
from trapd.tally import Kind, Quality

FORTNIGHT = timedelta(days=14)

_CLOCK_SLACK = timedelta(minutes=10)  # by which a trap's clock may run ahead of the hub's


@dataclass(frozen=True)
class Situation:
    status: Status
    zone: tzinfo
    now: datetime
    rules: Advice  # those for this trap
    photos: list[Photo]  # as far back as the rules look
    log: list[Entry]

    @classmethod
    def read(
        cls,
        sql: Sql,
        key: str,
        status: Status,
        zone: tzinfo,
        now: datetime,
        advice: Advice,
        shown: timedelta = timedelta(0),
    ) -> Self:
        rules, today = advice.for_trap(status.trap, status.crop), day_of(now, zone)
        windows = [rule.within for rule in (*rules.threshold, *rules.trend, *rules.ratio)]
        seasons = [today - pest.season_of(today) for pest in rules.pest]
        # A trend compares two windows, which end at a photo that may be a window old.
        reach = max([FORTNIGHT, *(3 * window for window in windows), *seasons])
        reach = max(reach, shown + max(windows, default=timedelta(0)))
        photos = history.photos_between(sql, now - reach - timedelta(2), now + _CLOCK_SLACK, key)
        return cls(status, zone, now, rules, photos, logbook.entries(sql, key))

    @cached_property
    def good(self) -> list[Photo]:
        return [photo for photo in self.photos if photo.quality == Quality.GOOD]

    @property
    def today(self) -> date:
        return day_of(self.now, self.zone)

    @property
    def by(self) -> By:
        return By.usual_for(self.status.kind or Kind.STICKY)

    @property
    def blind_spots(self) -> list[str]:
        """Warnings of rules that can never fire here."""
        counted = self.status.classes or (list(self.good[-1].present) if self.good else [])
        return [
            f"a rule names {name!r}, but this trap's model counts only {', '.join(counted)}"
            for name in sorted(self.rules.classes - {*counted})
            if counted
        ]

    def days_since(self, first: date) -> list[report.Row]:
        start = self.by.begins(first, self.zone)
        photos = [photo for photo in self.photos if photo.time >= start]
        last = max(first, self.by.first_day(self.now, self.zone))
        return report.rows(photos, self.by, self.zone, first, last)

    def latest(self, length: timedelta, back: int = 0) -> Spell:
        """The window that ends at the last good photo, or one before it. Empty if that is stale."""
        if not self.good or self.now - self.good[-1].time > max(length, timedelta(days=1)):
            return Spell({}, 0)
        return spell(self.good, self.good[-1].time - back * length, length)
