"""Options that several commands share."""

import os
from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.units import parse_date, parse_duration

if TYPE_CHECKING:
    from trapd.config import Config
    from trapd.farm.base import Farm
    from trapd.service.requests import Reply, Request


def typed_date(text: str) -> date:
    try:
        return parse_date(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def duration(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ModelChoice = Annotated[str, typer.Option(metavar="NAME_OR_FILE", help="See `model list`.")]
WhichTrap = Annotated[str | None, typer.Option(metavar="ID", help="With a hub's config.")]
Since = Annotated[
    date | None, typer.Option(parser=typed_date, metavar="DATE", help="The first day.")
]
Until = Annotated[
    date | None, typer.Option(parser=typed_date, metavar="DATE", help="The last day.")
]


def config_of(context: typer.Context) -> "Config":
    from trapd.config import load_config

    return load_config(context.obj)


def config_if_any(context: typer.Context) -> "Config | None":
    from trapd.config.loading import find_config

    return config_of(context) if find_config(context.obj) else None


def ask(config: "Config", request: "Request") -> "Reply":
    """Of the daemon, or else of the trap itself."""
    from trapd.farm.lone import LoneTrap
    from trapd.logs import log_to_stderr

    log_to_stderr()
    return LoneTrap(config).ask(request)


def model_named(context: typer.Context, name: str) -> str:
    """What to give a `Detector`. The config is read only for a name that may be installed."""
    from trapdetect.runtime import bundled_models

    if name in bundled_models() or os.path.isfile(name):
        return name
    config = config_if_any(context)
    return config.model_named(name) if config else name


def farm_in(context: typer.Context) -> "Farm":
    """The trap that the config describes, or the hub's traps."""
    from trapd.config.loading import load_either
    from trapd.farm import farm_of

    return farm_of(load_either(context.obj))


def check_span(since: date | None, until: date | None) -> None:
    if since and until and since > until:
        raise typer.BadParameter("--since is after --until")
