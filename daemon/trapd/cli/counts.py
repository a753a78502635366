"""`trapctl counts`."""

from datetime import tzinfo
from typing import Annotated

import typer

from trapd.agronomy.periods import By
from trapd.agronomy.report import Row
from trapd.cli.options import AsJson, Since, Until, WhichTrap, check_span, farm_in
from trapd.cli.output import Table, print_json
from trapd.tally import Counts, Kind

_BAR_WIDTH = 20
_EIGHTHS = " ▏▎▍▌▋▊▉█"
_SPARKS = "▁▂▃▄▅▆▇█"


def counts(
    context: typer.Context,
    by: Annotated[
        By | None,
        typer.Option(case_sensitive=False, help="Default: day, or night for a light trap."),
    ] = None,
    since: Since = None,
    until: Until = None,
    trap: WhichTrap = None,
    as_json: AsJson = False,
) -> None:
    """The catch by day, night, week or card, with each insect counted once."""
    check_span(since, until)
    farm = farm_in(context)
    own = farm.handle(trap)
    found = farm.report(own, by, since, until)
    if as_json:
        print_json(found.as_dict())
    elif not any(row.photos for row in found.rows):
        print("No photos in that time." if since or until else "No photos yet.")
    else:
        _show(found.rows, found.totals, found.by, own.zone, live=own.kind is Kind.LIGHT_SHEET)


def _show(rows: list[Row], totals: Counts, by: By, zone: tzinfo, *, live: bool) -> None:
    by_hour = live and by is By.NIGHT
    chart = "Arrivals by hour" if by_hour else ""
    headings = by.capitalize(), *totals, "At once" if live else "Undated", "Watched", "Per day"
    shown = Table(*headings, chart, text=(chart,))
    tallest = max((_rate(row) or 0 for row in rows), default=0)
    for row in rows:
        label = row.period
        if by is By.CARD:
            label += f": {row.start.astimezone(zone):%Y-%m-%d} to {row.end.astimezone(zone):%m-%d}"
        if row.catch is None:
            why = f"gap: {row.unusable} unusable" if row.unusable else "gap: no photos"
            shown.add_row(label, *["-"] * (len(headings) - 1), why, style="dim")
            continue
        rate = _rate(row)
        shown.add_row(
            label,
            *(str(row.catch.get(name, 0)) for name in totals),
            str(row.most_at_once) if live else str(_untimed(row) or ""),
            f"{row.watched_days * 24:.0f}h" if row.watched_days < 2 else f"{row.watched_days:.1f}d",
            "-" if rate is None else f"{rate:.1f}",
            _hours(row, zone) if by_hour else _bar((rate or 0) / (tallest or 1)),
        )
    shown.add_row("Total", *map(str, totals.values()), style="bold")
    shown.show()
    if not live and any(map(_untimed, rows)):
        print("Undated: there at a card's first photo, or come during a gap. In no rate.")


def _rate(row: Row) -> float | None:
    return None if row.per_trap_day is None else sum(row.per_trap_day.values())


def _untimed(row: Row) -> int:
    return sum(sum(part.values()) for part in (row.undated, row.after_gap) if part)


def _bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return _EIGHTHS[-1] * whole + _EIGHTHS[eighths].strip()


def _hours(row: Row, zone: tzinfo) -> str:
    """A mark for each hour from the first photo to the last, and a dot for one without any."""
    hours = row.hours or []
    first, last = hours[0].start, hours[-1].start
    busiest = max(1, *(hour.arrivals for hour in hours))
    marks = ["·"] * (round((last - first).total_seconds() / 3600) + 1)
    for hour in hours:
        level = round(hour.arrivals / busiest * (len(_SPARKS) - 1))
        marks[round((hour.start - first).total_seconds() / 3600)] = _SPARKS[level]
    return f"{first.astimezone(zone):%H}h {''.join(marks)} {last.astimezone(zone):%H}h"
