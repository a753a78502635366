"""Joins sets that were labelled apart, and records what each leaves unsaid."""

from collections.abc import Sequence
from dataclasses import replace

from trapdetect.datasets.labels import ANY_INSECT, OTHER_INSECT, Dataset


def merge(sets: Sequence[Dataset]) -> Dataset:
    """A class that a set never names may be among its `other_insect`, or else have no box."""
    if len({part.classes for part in sets}) > 1:
        sets = [part.renamed(lambda n: OTHER_INSECT if n == ANY_INSECT else n) for part in sets]
    classes = {name for part in sets for name in part.classes}
    photos = []
    for part in sets:
        # A set with no labels at all is of empty traps, which says everything.
        unnamed = sorted(classes - {*part.classes}) if part.classes else []
        hidden_as = OTHER_INSECT if OTHER_INSECT in part.classes else None
        photos += [replace(p, unsaid=dict.fromkeys(unnamed, hidden_as)) for p in part.photos]
    return Dataset(photos)
