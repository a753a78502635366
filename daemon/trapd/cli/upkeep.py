"""`trapctl backup`, `restore`, `replay` and `reviewed`."""

from pathlib import Path
from typing import Annotated

import typer

from trapd.cli.options import AsJson, ask, config_of
from trapd.cli.output import print_json
from trapd.errors import TrapError
from trapd.text import printable


def backup(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A new file, or a folder. Default: this folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a checked copy of the database. The daemon may go on running."""
    from trapd.days import now
    from trapd.store import overview
    from trapd.store.backups import save_copy
    from trapd.store.reader import reading

    config, target = config_of(context), file or Path()
    if target.is_dir():
        target /= f"{config.trap.id}-{now():%Y%m%dT%H%M%SZ}.db"
    if target.exists():
        raise TrapError(f"{target} exists already, and is left as it is")
    with reading(config.storage.dir) as connection:
        captures = overview.totals(connection).captures
        try:
            save_copy(connection, target, target.with_name(f".{target.name}.partial"))
        except OSError as error:
            raise TrapError(f"cannot write {target}: {error.strerror}") from None
    if as_json:
        print_json({"file": str(target), "captures": captures})
    else:
        print(f"Wrote {printable(target)}, with {captures} captures. Photos are not in it.")


def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="From `trapctl backup`, or the trap's backups/.")],
    as_json: AsJson = False,
) -> None:
    """Put a backup in place of the database, which is set aside. No insect is reported twice."""
    from trapd.service.restore import restore_backup
    from trapd.store import overview
    from trapd.store.reader import reading

    config = config_of(context)
    restore_backup(config, file)
    with reading(config.storage.dir) as connection:
        captures = overview.totals(connection).captures
    aside = config.storage.dir / overview.SET_ASIDE
    if as_json:
        print_json({"captures": captures, "set_aside": str(aside)})
    else:
        print(f"Restored. With later ones rebuilt, the trap has {captures} captures.")
        print(f"Any database that it had before is in {printable(aside)}")


def replay(
    context: typer.Context,
    first: Annotated[int, typer.Option("--from", min=1, max=2**62, metavar="SEQ")] = 1,
    last: Annotated[int | None, typer.Option("--to", min=1, max=2**62, metavar="SEQ")] = None,
    stream: Annotated[str | None, typer.Option(help="Default: every stream.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send summaries to the broker again. Subscribers count each only once."""
    from trapd.service.requests import Replay

    count = ask(config_of(context), Replay(stream=stream, first=first, last=last)).count
    if as_json:
        print_json({"queued": count})
    else:
        print(f"Summaries put back in the queue: {count}")


def reviewed(
    context: typer.Context,
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...", help="The trap's own.")],
) -> None:
    """Mark photos that a person has checked. They are the last to be deleted."""
    from trapd.service.requests import MarkReviewed

    names = [printable("/".join(("photos", *photo.absolute().parts[-2:]))) for photo in photos]
    config = config_of(context)
    for start in range(0, len(names), 500):  # a request has a limit of size
        ask(config, MarkReviewed(photos=names[start : start + 500]))
    print(f"Photos marked as reviewed: {len(names)}")
