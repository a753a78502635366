"""Shows a training run: a bar on a terminal, and in a log a line now and then."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from rich.markup import escape
from rich.progress import Progress, TaskID

from trapd.cli.kit import tell
from trapd.text import printable
from trapdetect.training.checkpoint import History
from trapdetect.training.watcher import T, Watcher


class TrainingProgress(Watcher):
    def __init__(self, bar: Progress) -> None:
        self._bar = bar
        self._training: TaskID | None = None
        self._percent = 0

    def say(self, news: str) -> None:
        tell(news)

    def track(self, items: Sequence[T], activity: str) -> Iterable[T]:
        task = self._bar.add_task(escape(printable(activity)))
        yield from self._bar.track(items, task_id=task)
        self._bar.remove_task(task)

    def stepped(self, spent: float, history: History) -> None:
        state = f"step {history.steps}, loss {fmean(history.losses[-20:]):.2f}"
        if history.probes:
            state += f", mAP50 about {history.probes[-1][1]:.2f}"
        if self._training is None:
            self._training = self._bar.add_task("")
        self._bar.update(self._training, completed=100 * spent, description=f"Training: {state}")
        if self._bar.disable and int(100 * spent) >= self._percent + 5:
            self._percent = int(20 * spent) * 5
            tell(f"{spent:.0%} after {history.seconds / 60:.1f} min: {state}")
