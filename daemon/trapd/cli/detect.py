"""`trapctl detect`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.agronomy.report import add_up
from trapd.cli.options import AsJson, ModelChoice, model_named
from trapd.cli.output import Table, complain, print_json, progress
from trapd.errors import TrapError
from trapd.tally import Counts
from trapd.text import printable
from trapdetect import ImageError
from trapdetect.files import find_photos

if TYPE_CHECKING:
    from trapdetect.lighting import Pixels


def detect(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos and folders.")],
    model: ModelChoice = "sticky-card",
    min_score: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Also list detections too weak to count, down to this."),
    ] = None,
    view_mm: Annotated[
        float | None,
        typer.Option(min=10, max=2000, help="What the longer side spans, if not about one card."),
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write pictures with the boxes drawn here.")
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, max=64, help="Default: all cores.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the insects in photos. Needs no config, and stores nothing."""
    import trapdetect

    photos = find_photos(paths)
    if not photos:
        raise TrapError(f"no photos in {', '.join(map(str, paths))}")
    detector = trapdetect.Detector(model_named(context, model), threads=threads)
    counted: dict[Path, Counts] = {}
    with progress(shown=not (as_json and sys.stdout.isatty())) as bar:
        for photo in bar.track(photos, description="Detecting"):
            started = time.perf_counter()
            try:
                frame = detector.load(photo, view_mm)
            except ImageError as error:
                complain(f"{photo}: {error}")
                if as_json:
                    print_json({"image": str(photo), "error": str(error)})
                continue
            found = detector.detect(frame, min_score=min_score)
            seconds = round(time.perf_counter() - started, 4)
            counted[photo] = found.counts
            if as_json:
                listed = [detection.as_dict() for detection in found]
                print_json(
                    {
                        "image": str(photo),
                        "seconds": seconds,
                        "counts": found.counts,
                        "detections": listed,
                    }
                )
            if annotate:
                _save(trapdetect.annotate(frame, found), annotate, photo)
    if counted and not as_json:
        _show(counted, detector.description.classes)
    if len(counted) < len(photos):
        raise typer.Exit(1)


def _save(picture: "Pixels", folder: Path, photo: Path) -> None:
    """Never over another file: it may be a photo, or the picture of one with the same name."""
    import cv2

    target, copies = folder / f"{photo.stem}-detected.jpg", 1
    while target.exists():
        copies += 1
        target = folder / f"{photo.stem}-detected-{copies}.jpg"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        target.write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
    except OSError as error:
        raise TrapError(f"cannot write {target}: {error.strerror}") from None


def _show(counted: dict[Path, Counts], classes: tuple[str, ...]) -> None:
    shown, total = Table("Photo", *classes), add_up(counted.values())
    for photo, counts in counted.items():
        shown.add_row(printable(photo), *map(str, counts.values()))
    if len(counted) > 1:
        shown.add_row(f"{len(counted)} photos", *(str(total[n]) for n in classes), style="bold")
    shown.show()
