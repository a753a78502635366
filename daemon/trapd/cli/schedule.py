"""`trapctl schedule`."""

from datetime import timedelta
from itertools import islice
from typing import Annotated

import typer

from trapd.cli.options import AsJson, config_of
from trapd.cli.output import local, print_json
from trapd.days import now


def schedule(
    context: typer.Context,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many of each.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show when the next photos are due, and when the lamp burns."""
    from trapd.timetable.captures import upcoming

    config = config_of(context)
    zone, plan, start = config.trap.timezone, config.lamp_plan, now()
    photos = list(islice(upcoming(config.timetable, start), count))
    horizon = max(photos[-1], start + timedelta(days=1))
    spells = list(islice(plan.spells(start, horizon), count)) if plan else []
    why_off = plan.why_off(start) if plan else None

    if as_json:
        lamp = [{"on": lit, "off": out} for lit, out in spells]
        print_json({"captures": photos, "lamp": lamp, "lamp_off_because": why_off})
        return
    events = [(lit, "lamp on") for lit, _ in spells] + [(time, "photo") for time in photos]
    for time, event in sorted(
        events + [(out, "lamp off") for _, out in spells], key=lambda e: e[0]
    ):
        print(f"{local(time, zone)}  {event}")
    if why_off:
        print(f"The lamp stays off: {why_off}.")
