"""`trapctl init`."""

import json
import re
import socket
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from trapd.errors import TrapError
from trapd.tally import Kind
from trapd.text import printable


def init(
    context: typer.Context,
    trap_id: Annotated[str | None, typer.Option("--id", help="Default: the host's name.")] = None,
    kind: Annotated[Kind, typer.Option(case_sensitive=False)] = Kind.STICKY,
    timezone: Annotated[str | None, typer.Option(help="Default: this computer's.")] = None,
    camera: Annotated[str, typer.Option(help="picamera2, usb, folder or simulated.")] = "picamera2",
    storage: Annotated[str, typer.Option(metavar="DIR")] = "trapwatch-data",
) -> None:
    """Write a commented config file: ./trapwatch.toml, or the one that --config names."""
    from importlib.resources import files

    from tzlocal import get_localzone_name

    from trapd.config.loading import LOCAL_FILE, SYSTEM_FILE, parse_config

    path: Path = context.obj or LOCAL_FILE
    if path.absolute() == SYSTEM_FILE and storage == "trapwatch-data":
        storage = "/var/lib/trapwatch"
    values = {
        "id": trap_id or re.sub(r"[^\w-]", "-", socket.gethostname(), flags=re.ASCII),
        "kind": kind,
        "timezone": timezone or get_localzone_name() or "UTC",
        "dir": storage,
        "source": camera,
        "every": "1m" if kind is Kind.LIGHT_SHEET else "1h",
    }
    text = Template(files("trapd.config").joinpath("template.toml").read_text()).substitute(
        {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()},
        folder=("" if camera.lower() == "folder" else "# ") + 'folder = "photos"',
    )
    parse_config(text, path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise TrapError(f"{path} exists already, and is left as it is") from None
    except OSError as error:
        raise TrapError(f"cannot write {path}: {error.strerror}") from None
    print(f"Wrote {printable(path)}. Read it over, then try `trapctl capture` and `trapctl run`.")
