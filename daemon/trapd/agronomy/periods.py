"""The ways of dividing a season for a report."""

from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum

from trapd.days import NOON, day_of, moment, night_of
from trapd.tally import Kind


class By(StrEnum):
    DAY = "day"
    NIGHT = "night"
    WEEK = "week"
    CARD = "card"

    @classmethod
    def usual_for(cls, kind: Kind) -> "By":
        return cls.DAY if kind is Kind.STICKY else cls.NIGHT

    def first_day(self, when: datetime, zone: tzinfo) -> date:
        """The date on which the period that holds `when` begins."""
        day = night_of(when, zone) if self is By.NIGHT else day_of(when, zone)
        return day - timedelta(days=day.weekday()) if self is By.WEEK else day

    def begins(self, day: date, zone: tzinfo) -> datetime:
        return moment(day, NOON if self is By.NIGHT else time(0), zone)

    @property
    def step(self) -> timedelta:
        return timedelta(days=7 if self is By.WEEK else 1)

    def label(self, day: date) -> str:
        return f"{day:%G-W%V}" if self is By.WEEK else day.isoformat()
