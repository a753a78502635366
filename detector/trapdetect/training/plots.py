"""The kit's charts, as PNG files."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from trapdetect.boxes import Floats
from trapdetect.training.anchors import Anchors
from trapdetect.training.checkpoint import History
from trapdetect.training.evaluation import RECALLS, Scores
from trapdetect.training.exam import Exam

_MAX_CLASSES = 40  # more could not be read; the commonest are drawn


def curves(history: History, file: Path) -> None:
    with _chart(file, "Training", "Step", "Loss") as axes:
        parts = np.array_split(np.arange(history.steps), min(history.steps, 100))
        losses = np.array(history.losses)
        axes.plot([part[-1] + 1 for part in parts], [losses[part].mean() for part in parts])
        axes.set_ylim(0)
        right = axes.twinx()
        right.plot(*zip(*history.probes, strict=True), "o-", color="C1")
        right.set_ylabel("mAP50 on crops of the validation photos", color="C1")
        right.set_ylim(0, 1)
        axes.yaxis.label.set_color("C0")


def precision_recall(scores: Scores, file: Path) -> None:
    across, up = (
        "Recall: the share of the insects found",
        "Precision: the share of finds that are right",
    )
    with _chart(file, f"mAP50 {scores.map50:.3f}", across, up) as axes:
        shown = sorted(scores.classes.items(), key=lambda item: -item[1].labels)[:_MAX_CLASSES]
        lines = [axes.plot(RECALLS, score.precisions)[0] for _, score in shown]
        names = [f"{name} ({score.ap50:.2f})" for name, score in shown]
        axes.legend(lines, names, loc="lower left", ncols=1 + len(shown) // 15)
        axes.set(xlim=(0, 1), ylim=(0, 1.02))


def confusion(exam: Exam, file: Path) -> None:
    matrix = exam.confusion
    shown = [*np.sort(np.argsort(-matrix[:-1].sum(axis=1))[:_MAX_CLASSES]), len(matrix) - 1]
    matrix, names = matrix[np.ix_(shown, shown)], [exam.classes[i] for i in shown[:-1]]
    with _chart(file, "Confusion", "Counted as", "Labelled as", 1 + len(names) / 20) as axes:
        shares = matrix / matrix.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(matrix):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, matrix[row, column], ha="center", va="center", color=colour)
        axes.set_xticks(range(len(matrix)), [*names, "(missed)"], rotation=30, ha="right")
        axes.set_yticks(range(len(matrix)), [*names, "(no label)"])


def anchors(sizes: Floats, fitted: Sequence[Anchors], file: Path) -> None:
    with _chart(file, "Labels and anchors", "Width (px)", "Height (px)") as axes:
        axes.loglog(*sizes[:: 1 + len(sizes) // 20_000].T, ".", color="silver", markersize=2)
        for found, marker in zip(fitted, "o^s", strict=False):
            name = f"{found.method}: average IoU {found.average_iou:.1%}"
            axes.plot(*found.sizes.T, marker, label=name, fillstyle="none", markeredgewidth=1.5)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(ScalarFormatter())
            axis.set_minor_formatter(NullFormatter())
        axes.legend()


@contextmanager
def _chart(file: Path, title: str, across: str, up: str, size: float = 1) -> Iterator[Axes]:
    # Class names are text, never formulas; and a glyph that the font lacks is no cause for alarm.
    with (
        matplotlib.rc_context({"text.parse_math": False}),
        warnings.catch_warnings(action="ignore"),
    ):
        figure = Figure(figsize=(7 * size, 5 * size), dpi=120, layout="constrained")
        yield figure.add_subplot(title=title, xlabel=across, ylabel=up)
        figure.savefig(file, format="png")
