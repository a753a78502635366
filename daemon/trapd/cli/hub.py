"""`trapctl hub`."""

from typing import TYPE_CHECKING

import typer

from trapd.cli.options import AsJson
from trapd.cli.output import Table, print_json
from trapd.cli.run import until_stopped
from trapd.text import printable

if TYPE_CHECKING:
    from trapd.farm.many import HubFarm

app = typer.Typer(no_args_is_help=True, help="Collect a whole farm's traps on one server.")


@app.command()
def run(context: typer.Context) -> None:
    """Run the hub and its dashboard until it is stopped. Start several to share the load."""
    stop = until_stopped()
    from trapd.hub.server import run_hub

    run_hub(_farm(context).config, stop)


@app.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Every trap, those that need attention first."""
    from trapd.service.wording import describe_counts

    farm = _farm(context)
    views = farm.views()
    problems = farm.problems(views)
    if as_json:
        print_json({"traps": [view.as_dict() for view in views], "problems": problems})
        return
    headings = "Trap", "Last heard", "Last 7 days", "Attention"
    shown = Table(*headings, text=headings)
    for view in views:
        heard = f"{view.heard.astimezone(view.trap.zone):%Y-%m-%d %H:%M}" if view.heard else ""
        week = describe_counts(view.glance.week) if view.glance.week else "no data"
        texts = *(alert.text for alert in view.alerts), *view.own_alerts, *view.problems
        shown.add_row(*map(printable, (view.trap.id, heard, week, " | ".join(texts))))
    if views:
        shown.show()
    else:
        print("No trap has been heard from yet.")
    for problem in problems:
        typer.secho(f"problem: {problem}", fg="red")


@app.command()
def totals(context: typer.Context, as_json: AsJson = False) -> None:
    """Each trap's whole catch. For days or weeks, use `trapctl counts --trap ID`."""
    from trapd.agronomy.report import add_up

    traps = _farm(context).totals()
    overall = add_up(traps.values())
    if as_json:
        print_json({"totals": overall, "traps": traps})
        return
    shown = Table("Trap", *overall)
    for trap, counts in traps.items():
        shown.add_row(trap, *(str(counts.get(name, "-")) for name in overall))
    shown.add_row("Total", *map(str, overall.values()), style="bold")
    shown.show()


@app.command("set-aside")
def list_set_aside(context: typer.Context, as_json: AsJson = False) -> None:
    """Messages that could not be stored, the latest first, and why."""
    from trapd.hub import set_aside

    with _farm(context).reading() as sql:
        messages = set_aside.latest(sql)
    if as_json:
        print_json({"messages": [message._asdict() for message in messages]})
        return
    for message in messages:
        print(f"{message.time:%Y-%m-%d %H:%M:%S} UTC  {message.topic}: {message.reason}")
    if not messages:
        print("Nothing has been set aside.")


def _farm(context: typer.Context) -> "HubFarm":
    from trapd.config.loading import load_hub_config
    from trapd.farm.many import HubFarm

    return HubFarm(load_hub_config(context.obj))
