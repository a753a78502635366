"""`trapctl`. Each command parses, calls and prints, and imports what is heavy only when it runs."""

import atexit
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from trapd.cli import (
    advice,
    bench,
    counts,
    dataset,
    detect,
    doctor,
    evaluate,
    export,
    hub,
    ingest,
    init,
    logbook,
    model,
    operate,
    run,
    schedule,
    status,
    train,
    upkeep,
)
from trapd.cli.output import complain
from trapd.errors import ConfigError, TrapError
from trapdetect.errors import TrapdetectError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
card = typer.Typer(no_args_is_help=True, help="Tell the trap about its card.")


def _panel(title: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=title)(command)


_panel("Set up and run", init.init, run.run, run.web, doctor.doctor, schedule.schedule)
_panel("Read the catch", status.status, counts.counts, export.export)
_panel("Decide", advice.alerts, advice.pests)
app.command("test-alert", rich_help_panel="Decide")(advice.send_test_alert)
_panel(
    "Work the trap", operate.capture, ingest.ingest, operate.pause, operate.resume, operate.stay_up
)
_panel("Look after the data", upkeep.backup, upkeep.restore, upkeep.replay, upkeep.reviewed)
_panel("Photos and models", detect.detect, bench.bench, train.train, evaluate.evaluate)
model.app.command()(train.retrain)
card.command("new")(operate.new_card)
app.add_typer(card, name="card", rich_help_panel="Work the trap")
app.add_typer(hub.app, name="hub", rich_help_panel="Set up and run")
app.add_typer(logbook.app, name="log", rich_help_panel="Decide")
app.add_typer(dataset.app, name="dataset", rich_help_panel="Photos and models")
app.add_typer(model.app, name="model", rich_help_panel="Photos and models")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("trapctl", version("trapwatch"))
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            envvar="TRAPWATCH_CONFIG",
            help="Default: ./trapwatch.toml, then /etc/trapwatch/trapwatch.toml.",
        ),
    ] = None,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Counts the insects in a sticky trap or a light trap, each one once."""
    context.obj = config


def main() -> None:
    # Most of what a command allocates is its libraries, and searching those for cycles is wasted.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (TrapError, TrapdetectError) as error:
        for line in str(error).splitlines():
            complain(line)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
