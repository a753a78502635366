"""Where a pest is in its year: biofix, and the heat since."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from typing import NamedTuple

from trapd.agronomy.degree_days import Extremes
from trapd.agronomy.weather import Weather

_DAY = timedelta(days=1)
_RECENT = 7  # days whose heat forecasts the next
_HORIZON = 21  # days; further off, the weather will have changed


@dataclass(frozen=True)
class Stage:
    name: str
    degree_days: float
    reached: date | None  # or sooner, if days are missing
    expected: date | None


@dataclass(frozen=True)
class Development:
    degree_days: float  # at least, if days are missing
    missing_days: int
    known_until: date
    stages: list[Stage]


class Flight(NamedTuple):
    seen: date
    began_then: bool  # or perhaps earlier, since the day before was not watched


def first_sustained_catch(catch: Mapping[date, int], days: int) -> Flight | None:
    """The first of `days` in a row with a catch. `catch` has only the days that were watched."""
    for day in sorted(catch):
        if all(catch.get(day + n * _DAY, 0) > 0 for n in range(days)):
            return Flight(day, day - _DAY in catch)
    return None


def develop(
    biofix: date,
    today: date,
    weather: Weather,
    heat_of: Callable[[Extremes], float],
    stages: Mapping[str, float],
) -> Development:
    """From the day after biofix up to yesterday."""
    days = [biofix + n * _DAY for n in range(1, (today - biofix).days)]
    heat = {day: heat_of(weather[day]) for day in days if day in weather}
    totals = dict(zip(heat, accumulate(heat.values()), strict=True))
    total, missing = sum(heat.values()), len(days) - len(heat)
    pace = 0 if missing else _mean([heat[day] for day in days[-_RECENT:]])

    def stage(name: str, needs: float) -> Stage:
        reached = next((day for day, so_far in totals.items() if so_far >= needs), None)
        is_near = not reached and needs - total <= pace * _HORIZON
        return Stage(
            name,
            needs,
            reached,
            today + math.ceil((needs - total) / pace - 1) * _DAY if is_near else None,
        )

    in_order = sorted(stages.items(), key=lambda named: named[1])
    return Development(
        round(total, 1), missing, max(heat, default=biofix), [stage(*named) for named in in_order]
    )


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(len(values), 1)
