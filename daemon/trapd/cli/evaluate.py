"""`trapctl evaluate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trapd.cli import kit
from trapd.cli.options import AsJson, ModelChoice, model_named
from trapd.cli.output import print_json, progress
from trapd.errors import TrapError
from trapd.text import printable
from trapdetect.choices import Split


def evaluate(
    context: typer.Context,
    dataset: kit.DatasetFolder,
    model: ModelChoice = "sticky-card",
    split: Annotated[
        Split | None, typer.Option(help="Default: val, else test, else every photo.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the pictures.")] = Path("report"),
    exif: kit.ExifChoice = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled photos, and draw its worst mistakes."""
    with kit.training_kit(), progress() as bar:
        from trapdetect import Detector
        from trapdetect.training.exam import Exam
        from trapdetect.training.report import write_report

        detector, labelled = Detector(model_named(context, model)), kit.read(dataset, exif)
        if split and split not in labelled.splits:
            raise TrapError(f"{dataset} has no {split} split")
        split = split or next((s for s in (Split.VAL, Split.TEST) if s in labelled.splits), None)
        photos = labelled.splits[split] if split else labelled
        if not split and dataset.name.lower() not in ("val", "valid", "test"):
            kit.tell("Scoring every photo. Any that the model was trained on will flatter it.")
        exam = Exam.sit(detector, photos, partial(bar.track, description="Detecting"))
        write_report(exam, out)
    if as_json:
        print_json(
            {
                "photos": len(exam.photos),
                "map50": exam.scores.map50,
                "count_error": exam.scores.count_error,
                "classes": kit.as_dict(exam.scores),
                "confusion": {"classes": [*exam.classes, None], "counts": exam.confusion.tolist()},
                "report": str(out),
            }
        )
        return
    kit.show(exam.scores)
    print(f"From {len(exam.photos)} photos. Charts and the worst mistakes are in {printable(out)}")
