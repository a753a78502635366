"""`trapctl export`."""

import csv
import sys
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, TextIO

import typer

from trapd.agronomy.periods import By
from trapd.agronomy.record import Photo
from trapd.cli.options import AsJson, Since, Until, config_of, stored_photos
from trapd.cli.output import print_json
from trapd.errors import TrapError

_COLUMNS = ("trap", "time", "utc", "card", "quality", "class", "present", "new", "undated", "photo")


def export(
    context: typer.Context,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print it.")
    ] = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Write CSV with a row for each photo and class. Its new and undated add up to the catch."""
    config = config_of(context)
    photos = stored_photos(config, By.usual_for(config.trap.kind), since, until)
    rows = _rows(config.trap.id, photos, config.trap.timezone)

    if as_json:
        if output:
            raise typer.BadParameter("--json prints; send it to a file with >")
        print_json([dict(zip(_COLUMNS, row, strict=True)) for row in rows])
    elif output is None:
        _write(sys.stdout, rows)
    else:
        try:
            with output.open("w", encoding="utf-8", newline="") as file:
                _write(file, rows)
        except OSError as error:
            raise TrapError(f"cannot write {output}: {error.strerror}") from None


def _rows(trap: str, photos: list[Photo], zone: tzinfo) -> Iterator[tuple[object, ...]]:
    for photo in photos:
        # Spreadsheets read a time only without its offset.
        local = photo.time.astimezone(zone).isoformat(" ")[:19]
        heading = trap, local, photo.time.isoformat()[:19] + "Z", photo.card, photo.quality
        if not photo.present:  # empty cells, since an unusable photo is not a zero
            yield *heading, None, None, None, None, photo.file
        for name in photo.present | photo.new | photo.undated:
            counts = (part.get(name, 0) for part in (photo.present, photo.new, photo.undated))
            yield *heading, name, *counts, photo.file


def _write(file: TextIO, rows: Iterable[tuple[object, ...]]) -> None:
    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that begins like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
