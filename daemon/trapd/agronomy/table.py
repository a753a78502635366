"""The record as a table for spreadsheets: a row for each photo and class."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import tzinfo

from trapd.agronomy.record import Photo

COLUMNS = ("trap", "time", "utc", "card", "quality", "class", "present", "new", "undated", "photo")

Line = tuple[object, ...]


def lines(trap: str, photos: list[Photo], zone: tzinfo) -> Iterator[Line]:
    for photo in photos:
        # Spreadsheets read a time only without its offset.
        local = photo.time.astimezone(zone).isoformat(" ")[:19]
        heading = trap, local, photo.time.isoformat()[:19] + "Z", photo.card, photo.quality
        if not photo.present:  # empty cells, since an unusable photo is not a zero
            yield *heading, None, None, None, None, photo.file
        for name in photo.present | photo.new | photo.undated:
            counts = (part.get(name, 0) for part in (photo.present, photo.new, photo.undated))
            yield *heading, name, *counts, photo.file


def as_csv(rows: Iterable[Line]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that begins like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
