"""Options that several commands share."""

import os
from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.agronomy.periods import By
from trapd.agronomy.record import Photo
from trapd.units import parse_duration

if TYPE_CHECKING:
    from trapd.config import Config
    from trapd.service.requests import Reply, Request

_YEARS = range(1970, 2200)


def _date(text: str) -> date:
    try:
        year, month, day = map(int, text.strip().replace("/", "-").replace(".", "-").split("-"))
        if year in _YEARS:
            return date(year, month, day)
    except (ValueError, OverflowError):
        pass
    raise typer.BadParameter(f"{text!r} is not a date with the year first, like 2027-06-20")


def duration(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ModelChoice = Annotated[str, typer.Option(metavar="NAME_OR_FILE", help="See `model list`.")]
Since = Annotated[date | None, typer.Option(parser=_date, metavar="DATE", help="The first day.")]
Until = Annotated[date | None, typer.Option(parser=_date, metavar="DATE", help="The last day.")]


def config_of(context: typer.Context) -> "Config":
    from trapd.config import load_config

    return load_config(context.obj)


def config_if_any(context: typer.Context) -> "Config | None":
    from trapd.config.loading import find_config

    return config_of(context) if find_config(context.obj) else None


def ask(config: "Config", request: "Request") -> "Reply":
    """Of the daemon, or else of the trap itself."""
    from trapd.logs import log_to_stderr
    from trapd.service.writer import writer

    log_to_stderr()
    with writer(config) as answer:
        return answer(request, b"").or_raise()


def model_named(context: typer.Context, name: str) -> str:
    """What to give a `Detector`. The config is read only for a name that may be installed."""
    from trapdetect.runtime import bundled_models

    if name in bundled_models() or os.path.isfile(name):
        return name
    config = config_if_any(context)
    return config.model_named(name) if config else name


def stored_photos(config: "Config", by: By, since: date | None, until: date | None) -> list[Photo]:
    """Those of the days, or the nights, from `since` to `until`."""
    from trapd.store.history import photos_between
    from trapd.store.reader import reading

    if since and until and since > until:
        raise typer.BadParameter("--since is after --until")
    zone, first, last = config.trap.timezone, since or date(1900, 1, 1), until or date(9000, 1, 1)
    start, end = by.begins(first, zone), by.begins(last + timedelta(days=1), zone)
    with reading(config.storage.dir) as connection:
        return photos_between(connection, start, end)
