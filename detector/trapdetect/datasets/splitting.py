"""Divides photos into splits, card by card."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from trapdetect.boxes import Indices
from trapdetect.choices import Split
from trapdetect.datasets.cards import find_cards
from trapdetect.datasets.labels import Dataset
from trapdetect.errors import DatasetError

_SHUFFLES = 500


def split_by_card(dataset: Dataset, ratio: Sequence[float], seed: int = 0) -> Dataset:
    """Of many shuffles, the one whose photos and labels of each class come nearest to `ratio`."""
    wanted = {split: part for split, part in zip(Split, ratio, strict=False) if part}
    shares = np.array([*wanted.values()]) / sum(ratio)
    cards, classes = find_cards(dataset.photos), dataset.classes
    if len(cards) < len(wanted):
        raise DatasetError(
            f"{len(wanted)} splits need photos of as many different cards, and these show "
            f"{len(cards)}. A model must be judged on cards that it has not learnt"
        )
    labels = [Counter(n for index in card for n in dataset.photos[index].insects) for card in cards]
    holds = np.array(
        [[len(c), *(n[name] for name in classes)] for c, n in zip(cards, labels, strict=True)]
    )
    holds = holds / holds.sum(axis=0)

    def misfit(places: Indices) -> float:
        got = np.eye(len(shares))[places].T @ holds
        lacking = (got == 0) * np.array([100, 1, 1])[: len(shares), None]  # worst in training
        return float((np.abs(got - shares[:, None]) + lacking).sum())

    def shuffle() -> Indices:
        order = rng.permutation(len(cards))
        middles = holds[order, 0].cumsum() - holds[order, 0] / 2
        places = np.searchsorted(shares.cumsum()[:-1], middles)
        if len(set(places)) < len(shares):  # too few cards to cut in proportion
            places = np.maximum(np.arange(len(cards)) - len(cards) + len(shares), 0)
        return np.asarray(places[order.argsort()], np.intp)

    rng = np.random.default_rng(seed)
    best = min((shuffle() for _ in range(_SHUFFLES)), key=misfit)
    splits = {i: [*wanted][place] for card, place in zip(cards, best, strict=True) for i in card}
    return dataset.assigned(splits[index] for index in range(len(dataset.photos)))
