"""`trapctl alerts`, `test-alert` and `pests`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from trapd.cli.options import AsJson, WhichTrap, farm_in
from trapd.cli.output import complain, local, print_json
from trapd.errors import TrapError
from trapd.text import printable

if TYPE_CHECKING:
    from trapd.advice.pests import Outlook


def alerts(context: typer.Context, trap: WhichTrap = None, as_json: AsJson = False) -> None:
    """The alerts that are open, the most urgent first."""
    farm = farm_in(context)
    views = farm.views(farm.handle(trap) if trap else None)
    found = [(view.trap, alert) for view in views for alert in view.alerts]
    relayed = [{"trap": view.trap.id, "text": text} for view in views for text in view.own_alerts]
    warnings = farm.situation(views[0]).blind_spots if len(views) == 1 else []
    if as_json:
        listed = [{"trap": own.id, **asdict(alert)} for own, alert in found]
        print_json({"alerts": listed + relayed, "warnings": warnings})
        return
    lines = [f"{own.id}: {a.text} (raised {local(a.raised, own.zone)})" for own, a in found]
    lines += ["{trap}: {text} (raised by the trap)".format(**alert) for alert in relayed]
    print("\n".join(map(printable, lines)) or "No alert is open.")
    for warning in warnings:
        typer.secho(f"warning: {printable(warning)}", fg="yellow")


def send_test_alert(context: typer.Context, as_json: AsJson = False) -> None:
    """Send a test alert to the broker and every `notify` address. Exits with 1 if one fails."""
    from trapd.advice.trial import send_test
    from trapd.config.loading import load_either

    outcomes = send_test(load_either(context.obj))
    if not outcomes:
        raise TrapError("there is nowhere to send it; set notify under [alerts], or add [mqtt]")
    if as_json:
        print_json({"sent": [{"to": to, "error": error} for to, error in outcomes]})
    else:
        for to, error in outcomes:
            if error:
                complain(f"{to}: {error}")
            else:
                print(f"Sent to {to}")
    if any(error for _, error in outcomes):
        raise typer.Exit(1)


def pests(context: typer.Context, trap: WhichTrap = None, as_json: AsJson = False) -> None:
    """Each pest's biofix, degree-days and stages."""
    from trapd.advice.pests import outlooks, read_weather

    farm = farm_in(context)
    read_weather(farm.site.advice.weather)
    (view,) = farm.views(farm.handle(trap))
    found = outlooks(farm.situation(view))
    if as_json:
        print_json({"pests": [asdict(outlook) for outlook in found]})
    else:
        lines = [printable(line) for outlook in found for line in _described(outlook)]
        print("\n".join(lines) or "No [[pest]] in the config applies to this trap.")


def _described(outlook: "Outlook") -> list[str]:
    if (heat := outlook.development) is None:
        return [f"{outlook.pest}: no biofix yet; set one with `trapctl log add biofix`"]
    total = f"{heat.degree_days:g} °{outlook.unit}-days since biofix on {outlook.biofix}"
    lines = [f"{outlook.pest}: {'at least ' * bool(heat.missing_days)}{total}"]
    if heat.missing_days:
        lines.append(f"  days without temperatures: {heat.missing_days}")
    for stage in heat.stages:
        ahead = f"expected about {stage.expected}" if stage.expected else "not yet"
        when = f"reached {'by' if heat.missing_days else 'on'} {stage.reached}"
        lines.append(f"  {stage.name} ({stage.degree_days:g}): {when if stage.reached else ahead}")
    return lines
