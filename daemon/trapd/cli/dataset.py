"""`trapctl dataset`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.cli import kit
from trapd.cli.options import AsJson, config_of
from trapd.cli.output import Table, complain, print_json
from trapd.errors import TrapError
from trapd.text import printable
from trapdetect.choices import Architecture, Clustering, LabelFormat, Split

if TYPE_CHECKING:
    from trapdetect.datasets.check import Findings
    from trapdetect.datasets.labels import Dataset

app = typer.Typer(no_args_is_help=True, help="Check, split and convert labelled photos.")

NewFolder = Annotated[Path, typer.Option(metavar="DIR", help="A new folder; photos are copied.")]


@app.command()
def check(
    dataset: kit.DatasetFolder,
    sheet: Annotated[Path, typer.Option(metavar="FILE", help="The contact sheet.")] = Path(
        "contact-sheet.jpg"
    ),
    exif: kit.ExifChoice = None,
    as_json: AsJson = False,
) -> None:
    """Report class balance, box sizes, cards in several splits and bad labels."""
    with kit.training_kit():
        from trapdetect.datasets.check import check
        from trapdetect.datasets.reading import survey

        findings = check(survey(dataset, exif), sheet)
    if as_json:
        print_json(asdict(findings) | {"sheet": str(sheet) if findings.classes else None})
    else:
        _show(findings, sheet)
    if findings.errors:
        raise typer.Exit(1)


def _show(findings: "Findings", sheet: Path) -> None:
    if findings.classes:
        formats, photos = " and ".join(findings.formats).upper(), sum(findings.photos.values())
        print(f"{formats} labels. Photos: {photos}. Different cards: {findings.cards}.")
        shown = Table("Labels", *findings.photos, "Ignored", "Small (px)", "Usual", "Large")
        for name, summary in findings.classes.items():
            counts = *summary.labels.values(), summary.ignored, *map(round, summary.lengths)
            shown.add_row(printable(name), *map(str, counts))
        shown.add_row("(photos)", *map(str, findings.photos.values()), style="dim")
        shown.show()
        print(f"Look through the contact sheet: {printable(sheet)}", flush=True)
    for warning in findings.warnings:
        kit.tell(f"warning: {warning}")
    for error in findings.errors:
        complain(error)


@app.command()
def convert(
    dataset: kit.DatasetFolder,
    to: Annotated[LabelFormat, typer.Option(case_sensitive=False)],
    out: NewFolder,
    exif: kit.ExifChoice = None,
    as_json: AsJson = False,
) -> None:
    """Write the labels in another format, keeping the splits."""
    with kit.training_kit():
        _write(kit.read(dataset, exif), _outside(dataset, out), to, as_json)


@app.command()
def split(
    dataset: kit.DatasetFolder,
    out: NewFolder,
    ratio: Annotated[str, typer.Option(help="train:val, or train:val:test.")] = "7:1:2",
    to: Annotated[LabelFormat, typer.Option(case_sensitive=False)] = LabelFormat.COCO,
    exif: kit.ExifChoice = None,
    seed: kit.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Divide all the photos anew, keeping those of one card together."""
    if not re.fullmatch(r"\d{1,4}(\.\d+)?([:/, ]\d{1,4}(\.\d+)?){1,2}", ratio):
        raise typer.BadParameter("--ratio must be like 8:2 or 7:1:2")
    parts = [float(part) for part in re.split("[:/, ]", ratio)]
    if not parts[0]:
        raise typer.BadParameter("--ratio leaves nothing to train on")
    out = _outside(dataset, out)
    with kit.training_kit():
        from trapdetect.datasets.splitting import split_by_card

        _write(split_by_card(kit.read(dataset, exif), parts, seed), out, to, as_json)


def _outside(dataset: Path, out: Path) -> Path:
    if dataset.resolve() in out.resolve().parents:
        raise TrapError(f"{out} is inside {dataset}, which would then hold every photo twice")
    return out


def _write(dataset: "Dataset", out: Path, to: LabelFormat, as_json: bool) -> None:
    from trapdetect.datasets.check import photos_by_split
    from trapdetect.datasets.writing import write_dataset

    write_dataset(dataset, out, to)
    ignored = sum(int(photo.ignored.sum()) for photo in dataset.photos)
    if ignored and to is LabelFormat.YOLO:
        kit.tell(f"warning: YOLO cannot mark a box as ignored; boxes left out: {ignored}")
    photos = photos_by_split(dataset)
    if as_json:
        print_json({"out": str(out), "format": to, "photos": photos})
    else:
        listed = ", ".join(f"{count} {name}" for name, count in photos.items())
        print(f"Wrote {printable(out)} with {to.upper()} labels; photos: {listed}")


@app.command()
def anchors(
    dataset: kit.DatasetFolder,
    method: Annotated[
        list[Clustering] | None, typer.Option(help="Repeatable. Default: k-means and k-means++.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=100, help="Each has the next seed.")] = 1,
    plot: Annotated[Path, typer.Option(metavar="FILE", help="A PNG.")] = Path("anchors.png"),
    megapixels: kit.Megapixels = None,
    exif: kit.ExifChoice = None,
    seed: kit.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Cluster the training labels' sizes into nine anchors, as `train` does for YOLOLite."""
    methods = dict.fromkeys(method or [Clustering.KMEANS, Clustering.KMEANS_PLUS])
    with kit.training_kit():
        from trapdetect.training import plots
        from trapdetect.training.anchors import cluster
        from trapdetect.training.recipes import RECIPES
        from trapdetect.training.scaling import choose_scale, sizes_at

        labelled = kit.read(dataset, exif)
        training = labelled.splits.get(Split.TRAIN, labelled)
        sizes = sizes_at(
            training, choose_scale(training, RECIPES[Architecture.YOLOLITE].scale, megapixels)
        )
        fits = [cluster(sizes, way, seed + run) for run in range(runs) for way in methods]
        plots.anchors(sizes, fits[: len(methods)], plot)
    if as_json:
        print_json({"runs": [fit.as_dict() for fit in fits], "plot": str(plot)})
        return
    shown = Table(
        "Method", "Seed", "Average IoU", "Widths", "Heights", "Anchors", text=("Anchors",)
    )
    for fit in fits:
        ranges = (f"{side.min():.0f} to {side.max():.0f}" for side in fit.sizes.T)
        listed = " ".join(f"{width:.0f}x{height:.0f}" for width, height in fit.sizes)
        shown.add_row(fit.method, str(fit.seed), f"{fit.average_iou:.2%}", *ranges, listed)
    shown.show()
    print(f"Sizes are in px, as the network sees them. The plot is {printable(plot)}")


@app.command()
def reviewed(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(help="A new folder.")],
    as_json: AsJson = False,
) -> None:
    """Export the photos that were reviewed on this trap, ready for `trapctl train`."""
    from trapd.farm.lone import LoneTrap
    from trapd.farm.training_set import export_reviewed

    with kit.training_kit():
        done = export_reviewed(LoneTrap(config_of(context)), out)
    if as_json:
        print_json(done._asdict())
        return
    print(
        f"Wrote {printable(out)}: {done.labels} labels; photos: {done.train} train, {done.val} val."
    )
    if done.val_is_train:
        print(
            "No card could be set aside, so val repeats train and will flatter. Review more cards."
        )
