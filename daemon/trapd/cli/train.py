"""`trapctl train`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from trapd.cli.options import AsJson
from trapd.cli.output import console, print_json, progress, table
from trapd.errors import TrapError
from trapd.text import printable


def train(
    dataset: Annotated[Path, typer.Argument(help="Holds train/ and val/, with COCO labels.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Names the model. Run again to resume.")],
    arch: Annotated[str, typer.Option(help="The architecture.")] = "compact",
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="A bundled model, or a .safetensors file."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Of 16 crops each.")] = 24_000,
    megapixels: Annotated[
        float, typer.Option(min=0.05, max=50, help="The size that photos are brought to.")
    ] = 3.145728,
    px_per_mm: Annotated[float, typer.Option(min=0.1, help="The photos' scale at that size.")] = 8,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: AsJson = False,
) -> None:
    """Train a detector on labelled photos, and export it as INT8 for a trap."""
    try:
        from trapdetect.images import Scale
        from trapdetect.training import pipeline, trainer
    except ModuleNotFoundError as error:
        raise TrapError(
            f'training needs {error.name}; in the clone, run pip install ".[train]"'
        ) from None

    scale = Scale(round(megapixels * 1e6), px_per_mm)
    plan = pipeline.Plan(dataset, out, arch, scale, trainer.Recipe(steps, seed=seed), start_from)
    with progress() as bar:
        task = bar.add_task("Loading photos", total=steps)

        def on_step(step: int, loss: float) -> None:
            bar.update(task, completed=step, description=f"Training (loss {loss:.2f})")
            if bar.disable and step % 500 == 0:
                console(stderr=True).print(f"step {step} of {steps}: loss {loss:.2f}")

        try:
            trained = pipeline.train(plan, on_step)
        except OSError as error:
            raise TrapError(f"cannot write to {out}: {error.strerror}") from None

    if as_json:
        print_json(asdict(trained) | {"model": str(trained.model)})
        return
    shown = table("Class", "AP50", "AP50 in fp32", "Count error", "Threshold")
    for name, score in trained.int8.items():
        figures = f"{score.ap50:.3f}", f"{trained.fp32[name].ap50:.3f}", f"{score.count_error:.1%}"
        shown.add_row(printable(name), *figures, f"{score.threshold:.2f}")
    console().print(shown)
    print(f"The model for a trap is {printable(trained.model)}")
