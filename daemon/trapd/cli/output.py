"""How commands print. Users' text is never read as markup, and never reaches the terminal raw."""

import json
import sys
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import typer

from trapd.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    # In a pipe there is no width to fit, and a wrapped line is hard to grep.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def complain(message: object) -> None:
    console(stderr=True).print(f"error: {printable(message)}", style="red", soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value, default=lambda when: when.isoformat()), flush=True)


class Table:
    """The first column and those in `text` hold words; the others, numbers.

    Rich's table takes longer over a season's rows than all the rest of a report.
    """

    def __init__(self, *headings: str, text: tuple[str, ...] = ()) -> None:
        self._aligns = [str.ljust] + [str.ljust if h in text else str.rjust for h in headings[1:]]
        self._rows: list[tuple[Sequence[str], str]] = [([*map(printable, headings)], "bold")]

    def add_row(self, *cells: str, style: str = "") -> None:
        self._rows.append((cells, style))

    def show(self) -> None:
        columns = zip_longest(*(cells for cells, _ in self._rows), fillvalue="")
        widths = [max(map(len, column)) for column in columns]
        lines = []
        for cells, style in self._rows:
            padded = (
                fit(c, width) for c, fit, width in zip(cells, self._aligns, widths, strict=False)
            )
            line = "  ".join(padded).rstrip()
            lines.append(
                typer.style(line, bold=style == "bold", dim=style == "dim") if style else line
            )
        lines.insert(1, "─" * (sum(widths) + 2 * len(widths) - 2))
        typer.echo("\n".join(lines))


def progress(*, shown: bool = True) -> "Progress":
    """A bar on the terminal, and nothing in a pipe."""
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (shown and sys.stderr.isatty()),
    )


def local(when: datetime, zone: tzinfo) -> str:
    return f"{when.astimezone(zone):%a %Y-%m-%d %H:%M:%S %Z}"
