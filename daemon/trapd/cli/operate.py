"""`trapctl capture`, `card new`, `pause` and `resume`."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.cli.logs import log_to_stderr
from trapd.cli.options import AsJson, config_of, duration
from trapd.cli.output import local
from trapd.days import now
from trapd.errors import TrapError
from trapd.tally import Kind, Quality
from trapd.text import printable

if TYPE_CHECKING:
    from trapd.config import Config
    from trapd.service.requests import Reply, Request


def capture(context: typer.Context, as_json: AsJson = False) -> None:
    """Take a photo now, and count it. Exits with 1 if it is unusable."""
    from trapd.service.requests import Capture
    from trapd.service.wording import describe_summary

    config = config_of(context)
    summary = _ask(config, Capture()).summary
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
    _ask(config, NewCard())
    print("The next good photo starts a new card.")


def pause(
    context: typer.Context,
    length: Annotated[
        timedelta | None,
        typer.Option("--for", parser=duration, metavar="TIME", help="Default: 1h."),
    ] = None,
) -> None:
    """Take no photos and keep the lamp off while the trap is serviced. It resumes by itself."""
    from trapd.service.requests import Pause

    config = config_of(context)
    until = now() + (timedelta(hours=1) if length is None else length)
    _ask(config, Pause(until=until))
    print(f"Paused until {local(until, config.trap.timezone)}, or until `trapctl resume`.")


def resume(context: typer.Context) -> None:
    """End a pause."""
    from trapd.service.requests import Pause

    _ask(config_of(context), Pause(until=None))
    print("Resumed.")


def _ask(config: "Config", request: "Request") -> "Reply":
    from trapd.service.writer import writer

    log_to_stderr()
    with writer(config) as answer:
        reply = answer(request, b"")
    if reply.error:
        raise TrapError(reply.error)
    return reply
