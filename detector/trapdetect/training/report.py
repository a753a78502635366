"""An exam as pictures."""

from pathlib import Path

from trapdetect.boxes import areas
from trapdetect.datasets.sheets import ACROSS, Exhibit, draw_sheet
from trapdetect.training import plots
from trapdetect.training.exam import Exam

_SHOWN = 2 * ACROSS  # mistakes of each kind


def write_report(exam: Exam, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    plots.precision_recall(exam.scores, folder / "precision-recall.png")
    plots.confusion(exam, folder / "confusion.png")
    draw_sheet(_worst_mistakes(exam), folder / "mistakes.jpg")


def _worst_mistakes(exam: Exam) -> dict[str, list[Exhibit]]:
    mistakes = [outcome for outcome in exam.outcomes if outcome.labelled != outcome.counted]
    surest = sorted(mistakes, key=lambda outcome: -outcome.score)
    unseen = sorted(mistakes, key=lambda outcome: (outcome.score, -areas(outcome.box)))
    kinds = {
        "Counted, but no label fits (surest first; is a label missing?)": [
            Exhibit(o.photo, o.box, f"{o.score:.2f} {o.counted}") for o in surest if not o.labelled
        ],
        "Labelled, but not counted (least seen first)": [
            Exhibit(o.photo, o.box, f"{o.score:.2f} {o.labelled}") for o in unseen if not o.counted
        ],
        "Counted as another class (labelled > counted)": [
            Exhibit(o.photo, o.box, f"{o.labelled[:7]} > {o.counted[:7]}")
            for o in surest
            if o.labelled and o.counted
        ],
    }
    return {title: exhibits[:_SHOWN] for title, exhibits in kinds.items()}
