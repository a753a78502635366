"""`trapctl log`."""

from dataclasses import asdict
from datetime import date
from typing import Annotated

import typer

from trapd.agronomy.logbook import Deed
from trapd.cli.options import AsJson, WhichTrap, farm_in, typed_date
from trapd.cli.output import Table, print_json

app = typer.Typer(no_args_is_help=True, help="Keep a log of sprays, releases, lures and counts.")


@app.command()
def add(
    context: typer.Context,
    kind: Annotated[Deed, typer.Argument(case_sensitive=False)],
    subject: Annotated[str, typer.Argument(help="The product, the class or the pest.")] = "",
    count: Annotated[int | None, typer.Option(help="How many were counted or released.")] = None,
    day: Annotated[
        date | None, typer.Option("--date", parser=typed_date, metavar="DATE", help="Default: now.")
    ] = None,
    note: str = "",
    trap: WhichTrap = None,
    as_json: AsJson = False,
) -> None:
    """Add an entry. One made on a trap reaches its hub too."""
    farm = farm_in(context)
    entry = farm.add_to_log(farm.handle(trap), kind, day, subject, count, note)
    if as_json:
        print_json(asdict(entry))
    else:
        print(f"Logged as {entry.id}. {entry.caption}")


@app.command("list")
def list_entries(context: typer.Context, trap: WhichTrap = None, as_json: AsJson = False) -> None:
    """The log, oldest first."""
    farm = farm_in(context)
    entries = farm.log(own := farm.handle(trap))
    if as_json:
        print_json({"log": [asdict(entry) for entry in entries]})
        return
    headings = "Id", "Date", "What", "Note"
    shown = Table(*headings, text=headings)
    for entry in entries:
        shown.add_row(
            entry.id, f"{entry.time.astimezone(own.zone):%Y-%m-%d}", entry.caption, entry.note
        )
    shown.show()


@app.command()
def remove(
    context: typer.Context,
    entry: Annotated[str, typer.Argument(metavar="ID", help="From `log list`.")],
    trap: WhichTrap = None,
) -> None:
    """Take an entry out."""
    farm = farm_in(context)
    farm.remove_from_log(farm.handle(trap), entry)
    print("Removed.")
