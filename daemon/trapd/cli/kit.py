"""What the training kit's commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trapd.cli.output import Table, console
from trapd.errors import TrapError
from trapd.text import printable
from trapdetect.choices import Exif

if TYPE_CHECKING:
    from trapdetect.datasets.labels import Dataset
    from trapdetect.training.evaluation import Scores

DatasetFolder = Annotated[
    Path, typer.Argument(metavar="DATASET", help="Photos with VOC, YOLO or COCO labels.")
]
ExifChoice = Annotated[
    Exif | None,
    typer.Option(case_sensitive=False, help="What the labels do about EXIF rotation, if in doubt."),
]
Megapixels = Annotated[
    float | None,
    typer.Option(min=0.05, max=50, help="The size that photos are brought to. Default: by insect."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]


@contextmanager
def training_kit() -> Iterator[None]:
    """Import and use the kit within this, for errors that say what to do."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrapError(
            f'this needs {error.name}; in the clone, run pip install ".[train]"'
        ) from None
    except OSError as error:
        raise TrapError(
            f"cannot use {error.filename or 'the disk'}: {error.strerror or error}"
        ) from None


def tell(news: str) -> None:
    console(stderr=True).print(printable(news), soft_wrap=True)


def read(folder: Path, exif: Exif | None) -> "Dataset":
    from trapdetect.datasets.reading import read_dataset

    return read_dataset(folder, exif, tell)


def as_dict(scores: "Scores") -> dict[str, dict[str, float]]:
    return {
        name: {key: value for key, value in vars(score).items() if key != "precisions"}
        for name, score in scores.classes.items()
    }


def show(scores: "Scores", **more: dict[str, str]) -> None:
    """`more` adds a column for each heading, with its cells by class."""
    shown = Table("Class", "Labels", "AP50", "Count error", "Bias", *more)
    for name, score in scores.classes.items():
        figures = str(score.labels), f"{score.ap50:.3f}", f"{score.count_error:.1%}"
        cells = (column.get(name, "") for column in more.values())
        shown.add_row(printable(name), *figures, f"{score.bias:+.1%}", *cells)
    if len(scores.classes) > 1:
        shown.add_row("All", "", f"{scores.map50:.3f}", f"{scores.count_error:.1%}", style="bold")
    shown.show()
