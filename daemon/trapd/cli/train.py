"""`trapctl train`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.cli import kit
from trapd.cli.options import AsJson
from trapd.cli.output import print_json, progress
from trapd.text import printable
from trapdetect.choices import Architecture, Bundled, Clustering

if TYPE_CHECKING:
    from trapdetect.training.finishing import Candidate, Trained
    from trapdetect.training.plan import Plan


def train(
    datasets: Annotated[
        list[Path],
        typer.Argument(metavar="DATASET...", help="Photos with VOC, YOLO or COCO labels."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Names the model. Run again to resume.")],
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="A bundled model, or a file from a run."),
    ] = None,
    arch: Annotated[
        Architecture | None, typer.Option(help="Default: that of --from, or compact.")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, help="Train for this long. Export takes a little more."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Train for this many steps.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, max=512, help="Crops in a step.")] = None,
    megapixels: kit.Megapixels = None,
    px_per_mm: Annotated[
        float | None, typer.Option(min=0.1, max=1000, help="The photos' scale at that size.")
    ] = None,
    anchors: Annotated[Clustering | None, typer.Option(help="Fit anchors in this way.")] = None,
    backbone: Annotated[
        Path | None, typer.Option(metavar="PATH", help="EfficientNet-B2's weights, when offline.")
    ] = None,
    exif: kit.ExifChoice = None,
    seed: kit.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train a detector on labelled photos, and export it as INT8 for a trap."""
    with kit.training_kit():
        from trapdetect.training.plan import Plan

        plan = Plan(
            tuple(datasets),
            out,
            architecture=arch,
            start_from=start_from,
            backbone=backbone,
            anchors=anchors,
            steps=steps,
            minutes=minutes,
            batch=batch,
            megapixels=megapixels,
            px_per_mm=px_per_mm,
            exif=exif,
            seed=seed,
        )
    _carry_out(plan, as_json)


def retrain(
    name: Bundled,
    data: Annotated[Path, typer.Argument(help="The folder that holds the public sets.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Run again to resume.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Default: see its model card.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a bundled model again, by its own recipe."""
    with kit.training_kit():
        from trapdetect.training.bundled import plan_for

        plan = plan_for(name, data, out)
    _carry_out(replace(plan, steps=steps or plan.steps), as_json)


def _carry_out(plan: "Plan", as_json: bool) -> None:
    with kit.training_kit(), progress() as bar:
        from trapd.cli.training_progress import TrainingProgress
        from trapdetect.training import pipeline

        trained = pipeline.train(plan, TrainingProgress(bar))
    if trained and as_json:
        print_json(
            {
                "model": str(trained.chosen.file),
                "int8": _scores(trained.int8),
                "fp32": _scores(trained.fp32),
                "test": trained.test and kit.as_dict(trained.test.scores),
                "report": str(trained.report),
            }
        )
    elif trained:
        _show(trained)


def _scores(candidate: "Candidate") -> dict[str, dict[str, float]]:
    scores = kit.as_dict(candidate.exam.scores)
    return {name: score | {"threshold": score["best_threshold"]} for name, score in scores.items()}


def _show(trained: "Trained") -> None:
    chosen = trained.chosen
    other = trained.fp32 if chosen is trained.int8 else trained.int8
    columns = {
        f"AP50 in {other.description.precision}": {
            name: f"{score.ap50:.3f}" for name, score in other.exam.scores.classes.items()
        },
        "Threshold": {n: f"{s.best_threshold:.2f}" for n, s in chosen.exam.scores.classes.items()},
    }
    print("On the validation photos, which also chose the thresholds:")
    kit.show(chosen.exam.scores, **columns)
    if trained.test:
        print("On the test photos:")
        kit.show(trained.test.scores)
    if chosen is trained.fp32:
        print("INT8 loses too much on this model, so use the float one, which is slower.")
    print(f"Curves and the worst mistakes are in {printable(trained.report)}")
    print(f"The model for a trap is {printable(chosen.file)}")
