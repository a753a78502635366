"""`trapctl capture`, `card new`, `pause`, `resume` and `stay-up`."""

from datetime import datetime, timedelta
from typing import Annotated

import typer

from trapd.cli.options import AsJson, ask, config_of, duration
from trapd.cli.output import local
from trapd.days import now
from trapd.errors import TrapError
from trapd.tally import Kind, Quality
from trapd.text import printable

Length = Annotated[
    timedelta | None, typer.Option("--for", parser=duration, metavar="TIME", help="Default: 1h.")
]


def capture(context: typer.Context, as_json: AsJson = False) -> None:
    """Take a photo now, and count it. Exits with 1 if it is unusable."""
    from trapd.service.requests import Capture
    from trapd.service.wording import describe_summary

    config = config_of(context)
    summary = ask(config, Capture()).summary
    assert summary is not None
    if as_json:
        print(summary.to_json())
    else:
        print(printable(describe_summary(summary)))
        if summary.photo:
            print(printable(config.storage.dir / summary.photo))
    if summary.quality is not Quality.GOOD:
        raise typer.Exit(1)


def new_card(context: typer.Context) -> None:
    """Say that the card has been changed, or the tray emptied. The trap also notices by itself."""
    from trapd.service.requests import NewCard

    config = config_of(context)
    if config.trap.kind is Kind.LIGHT_SHEET:
        raise TrapError("a light sheet has no card; its count starts afresh each night")
    ask(config, NewCard())
    print("The next good photo starts a new card.")


def pause(context: typer.Context, length: Length = None) -> None:
    """Take no photos and keep the lamp off while the trap is serviced. It resumes by itself."""
    from trapd.service.requests import Pause

    config = config_of(context)
    until = _end_of(length)
    ask(config, Pause(until=until))
    print(f"Paused until {local(until, config.trap.timezone)}, or until `trapctl resume`.")


def resume(context: typer.Context) -> None:
    """End a pause."""
    from trapd.service.requests import Pause

    ask(config_of(context), Pause(until=None))
    print("Resumed.")


def stay_up(context: typer.Context, length: Length = None) -> None:
    """Keep a solar trap from powering off. It goes on taking its photos."""
    from trapd.service.requests import StayUp

    config, until = config_of(context), _end_of(length)
    ask(config, StayUp(until=until))
    print(f"Staying up until {local(until, config.trap.timezone)}.")


def _end_of(length: timedelta | None) -> datetime:
    return now() + (timedelta(hours=1) if length is None else length)
