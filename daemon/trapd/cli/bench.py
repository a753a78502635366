"""`trapctl bench`."""

import os
import platform
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from trapd.cli.options import AsJson, model_named
from trapd.cli.output import Table, print_json, progress
from trapd.text import printable
from trapdetect.choices import Bundled


def bench(
    context: typer.Context,
    photo: Annotated[Path | None, typer.Argument(help="Default: a simulated card.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME_OR_FILE", help="May be repeated. Default: the three compact."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="For each median.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Time the detector on this machine, at four sizes of photo. Stores nothing."""
    import cv2

    from trapd import stopwatch
    from trapdetect import Detector

    results: list[dict[str, Any]] = []
    with TemporaryDirectory() as scratch, progress() as bar:
        files = stopwatch.at_every_size(photo, Path(scratch))
        for name in bar.track(model or list(Bundled), description="Timing"):
            file, warm = model_named(context, name), {}
            cold = stopwatch.cold_detect(file, files[12.6])
            for threads in sorted({os.cpu_count() or 1, 1}, reverse=True):
                cv2.setNumThreads(threads)
                detect = Detector(file, threads=threads).detect
                detect(files[3.1])  # the first run allocates
                warm[threads] = {
                    size: round(stopwatch.timed(partial(detect, jpeg), runs), 4)
                    for size, jpeg in files.items()
                }
            results.append({"model": name, "seconds": warm, "cold_start": cold._asdict()})
    source = str(photo) if photo else "a simulated card"
    if as_json:
        print_json({"machine": platform.machine(), "photo": source, "models": results})
        return
    shown = Table("Model", "Threads", *(f"{size:g} MP" for size in files), "Cold start, 12.6 MP")
    for result in results:
        start = "{seconds:.2f} s, {megabytes:.0f} MB".format(**result["cold_start"])
        for threads, times in result["seconds"].items():
            cells = (f"{seconds * 1000:.0f} ms" for seconds in times.values())
            shown.add_row(printable(result["model"]), str(threads), *cells, start)
            start = ""
    print(f"File to boxes on {platform.machine()}, for {printable(source)}")
    shown.show()
