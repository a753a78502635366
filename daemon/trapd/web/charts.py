"""The geometry of a catch curve. Days run along x, one unit each; y is in % from the top."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, groupby
from typing import NamedTuple

from trapd.advice.situation import Situation
from trapd.agronomy.logbook import Deed, Entry
from trapd.agronomy.report import Row
from trapd.config.advice import Threshold

_DAY = timedelta(days=1)
_DATES_SHOWN = 5


class Bar(NamedTuple):
    x: int
    day: date
    timed: int
    untimed: int  # there at a card's first photo, or come during a gap


class Limit(NamedTuple):
    rule: Threshold
    curves: list[str]  # SVG points of the catch over its window, broken at gaps
    sure_curves: list[str]  # the parts whose window has no gap in it


@dataclass(frozen=True)
class Chart:
    name: str
    days: int
    top: int  # the count at the top of the axis
    total: int
    bars: list[Bar]
    gaps: list[tuple[int, int]]  # the first day, and how many
    limits: list[Limit]
    deeds: list[tuple[int, Entry]]
    dates: list[tuple[int, date]]

    def y(self, count: float) -> float:
        return _y(count, self.top)

    def at(self, x: float) -> str:
        """The middle of a day, as a share of the width."""
        return f"{100 * (x + 0.5) / self.days:.2f}%"


def charts(situation: Situation, days: int) -> list[Chart]:
    """One for each class, those with thresholds first. They begin no earlier than the record."""
    if not situation.good:
        return []
    day_of = situation.by.first_day
    last, began = (
        day_of(situation.now, situation.zone),
        day_of(situation.photos[0].time, situation.zone),
    )
    first = min(max(last - (days - 1) * _DAY, began), last - 6 * _DAY)
    rows = {date.fromisoformat(row.period): row for row in situation.days_since(min(began, first))}
    shown = [first + n * _DAY for n in range((last - first).days + 1)]
    logged = [((day_of(e.time, situation.zone) - first).days, e) for e in situation.log]
    names = {name: None for day in shown if day in rows for name in rows[day].catch or {}}
    drawn = [_chart(name, shown, rows, situation.rules.threshold, logged) for name in names]
    counted_now = situation.good[-1].present
    worth_it = (chart for chart in drawn if chart.total or chart.name in counted_now)
    return sorted(worth_it, key=lambda c: (not c.limits, c.name.endswith("insect"), -c.total))


def _chart(
    name: str,
    shown: list[date],
    rows: dict[date, Row],
    thresholds: list[Threshold],
    logged: list[tuple[int, Entry]],
) -> Chart:
    timed = {day: row.timed[name] for day, row in rows.items() if name in (row.catch or {})}
    bars = [
        Bar(x, day, timed[day], (rows[day].catch or {})[name] - timed[day])
        for x, day in enumerate(shown)
        if day in timed
    ]
    gaps = [
        (run[0], len(run))
        for is_gap, xs in groupby(range(len(shown)), lambda x: shown[x] not in timed)
        if is_gap and (run := list(xs))
    ]
    rules = [rule for rule in thresholds if rule.name == name]
    sums = [_rolling(timed, shown, rule.within // _DAY) for rule in rules]
    highest = [rule.catch for rule in rules] + [n for rolled in sums for n in rolled.values()]
    top = _round_up(max([1, *highest, *(bar.timed + bar.untimed for bar in bars)]))
    step = math.ceil(len(shown) / _DATES_SHOWN)
    return Chart(
        name,
        len(shown),
        top,
        sum(bar.timed + bar.untimed for bar in bars),
        bars,
        gaps,
        [_limit(rule, rolled, gaps, top) for rule, rolled in zip(rules, sums, strict=True)],
        [(x, entry) for x, entry in logged if 0 <= x < len(shown) and _belongs(entry, name)],
        [(x, shown[x]) for x in range(step // 2, len(shown) - step // 3, step)],
    )


def _belongs(entry: Entry, name: str) -> bool:
    same = entry.subject.casefold().replace(" ", "_") == name.casefold().replace(" ", "_")
    return entry.kind is not Deed.COUNT or same


def _rolling(timed: dict[date, int], shown: list[date], window: int) -> dict[int, int]:
    """By x, for the days that were watched. A window under a day cannot be drawn from days."""
    before = [shown[0] - n * _DAY for n in range(window, 0, -1)]
    so_far = [*accumulate(timed.get(day, 0) for day in before + shown)]
    return {
        x: so_far[x + window] - so_far[x] for x, day in enumerate(shown) if window and day in timed
    }


def _limit(rule: Threshold, rolled: dict[int, int], gaps: list[tuple[int, int]], top: int) -> Limit:
    short = {
        x for first, days in gaps for x in range(first, first + days + rule.within // _DAY - 1)
    }
    sure = {x: count for x, count in rolled.items() if x not in short}
    return Limit(rule, _curves(rolled, top), _curves(sure, top))


def _curves(counts: dict[int, int], top: int) -> list[str]:
    runs = groupby(enumerate(counts), lambda pair: pair[1] - pair[0])
    return [" ".join(f"{x + 0.5},{_y(counts[x], top)}" for _, x in run) for _, run in runs]


def _y(count: float, top: int) -> float:
    return round(100 - 100 * max(count, 0) / top, 2)


def _round_up(count: int) -> int:
    """To a round number whose half is whole too."""
    power: int = 10 ** max(0, len(str(count)) - 2)
    return next(
        n * power for n in (2, 4, 6, 10, 12, 16, 20, 30, 40, 60, 80, 100, 120) if n * power > count
    )
