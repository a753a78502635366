"""How a run tells of its progress."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from trapdetect.training.checkpoint import History

T = TypeVar("T")


class Watcher:
    """This one shows nothing."""

    def say(self, news: str) -> None:
        pass

    def track(self, items: Sequence[T], activity: str) -> Iterable[T]:
        return items

    def stepped(self, spent: float, history: History) -> None:
        pass
