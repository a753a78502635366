"""How commands print. Users' text is never read as markup, and never reaches the terminal raw."""

import json
import sys
from datetime import datetime, tzinfo
from functools import cache
from typing import TYPE_CHECKING

from trapd.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    # In a pipe there is no width to fit, and a wrapped line is hard to grep.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def complain(message: object) -> None:
    console(stderr=True).print(f"error: {printable(message)}", style="red", soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value, default=datetime.isoformat), flush=True)


def table(*headings: str, text: tuple[str, ...] = ()) -> "Table":
    """The first column and those in `text` hold words; the others, numbers."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    new = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        is_text = index == 0 or heading in text
        new.add_column(printable(heading), justify="left" if is_text else "right", overflow="fold")
    return new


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
