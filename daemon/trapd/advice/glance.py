"""A trap's last fortnight in a few numbers, which a hub keeps ready for its front page."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

from trapd.advice.situation import FORTNIGHT, Situation
from trapd.agronomy.report import Row
from trapd.agronomy.spells import spell
from trapd.tally import Counts

WEEK = timedelta(days=7)


class Glance(BaseModel):
    last_photo: datetime | None = None
    quality: str | None = None
    week: Counts | None = None  # None if the trap saw none of it
    week_watched: float = 0  # the share
    days: list[int | None] = []  # all classes, up to today; None is a gap

    @classmethod
    def of(cls, situation: Situation) -> Self:
        last = situation.photos[-1] if situation.photos else None
        week = spell(situation.good, max(situation.now, last.time if last else situation.now), WEEK)
        rows = situation.days_since(situation.today - FORTNIGHT + timedelta(days=1))
        return cls(
            last_photo=last.time if last else None,
            quality=last.quality if last else None,
            week=week.catch or None,
            week_watched=round(week.watched, 2),
            days=[sum(row.timed.values()) if _is_watched(row) else None for row in rows],
        )


def _is_watched(row: Row) -> bool:
    return bool(row.watched_days) or any(row.timed.values())
