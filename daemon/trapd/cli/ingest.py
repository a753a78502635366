"""`trapctl ingest`."""

from pathlib import Path
from typing import Annotated

import typer

from trapd.cli.options import AsJson, config_of
from trapd.cli.output import complain, print_json, progress
from trapd.errors import TrapError
from trapd.logs import log_to_stderr
from trapd.tally import Quality
from trapdetect.files import find_photos


def ingest(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="Photos from this one trap.")],
    file_times: Annotated[
        bool,
        typer.Option("--file-times", help="Date a photo by its file where nothing else does."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Count old photos, timed by their EXIF data or names. Running it twice adds nothing."""
    from trapd.service import ingest as service
    from trapd.service.writer import writer

    config = config_of(context)
    if not folder.exists() or not (photos := find_photos([folder])):
        raise TrapError(f"no photos in {folder}" if folder.exists() else f"{folder} does not exist")
    log_to_stderr()
    added = unusable = known = 0
    failed = []
    with writer(config) as answer, progress() as bar:
        results = service.ingest(photos, config.trap.timezone, answer, file_times=file_times)
        for result in bar.track(results, len(photos), description="Counting"):
            if result.error:
                complain(f"{result.path}: {result.error}")
                failed.append({"image": str(result.path), "error": result.error})
            elif result.summary:
                added += 1
                unusable += result.summary.quality is not Quality.GOOD
            else:
                known += 1

    if as_json:
        print_json({"added": added, "unusable": unusable, "known": known, "failed": failed})
    else:
        print(f"{added} added ({unusable} unusable), {known} stored before, {len(failed)} failed.")
    if failed:
        raise typer.Exit(1)
