"""`trapctl export`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TextIO

import typer

from trapd.agronomy import table
from trapd.agronomy.periods import By
from trapd.cli.options import AsJson, Since, Until, WhichTrap, check_span, farm_in
from trapd.cli.output import print_json
from trapd.errors import TrapError


def export(
    context: typer.Context,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print it.")
    ] = None,
    since: Since = None,
    until: Until = None,
    trap: WhichTrap = None,
    as_json: AsJson = False,
) -> None:
    """Write CSV with a row for each photo and class. Its new and undated add up to the catch."""
    check_span(since, until)
    farm = farm_in(context)
    traps = [farm.handle(trap)] if trap else farm.handles()
    parts = (
        table.lines(own.id, farm.photos(own, By.usual_for(own.kind), since, until), own.zone)
        for own in traps
    )
    if as_json:
        if output:
            raise typer.BadParameter("--json prints; send it to a file with >")
        print_json([dict(zip(table.COLUMNS, row, strict=True)) for part in parts for row in part])
    elif output is None:
        _write(sys.stdout, parts)
    else:
        try:
            with output.open("w", encoding="utf-8", newline="") as file:
                _write(file, parts)
        except OSError as error:
            raise TrapError(f"cannot write {output}: {error.strerror}") from None


def _write(file: TextIO, parts: Iterable[Iterable[table.Line]]) -> None:
    file.write(table.as_csv([table.COLUMNS]))
    file.writelines(map(table.as_csv, parts))
