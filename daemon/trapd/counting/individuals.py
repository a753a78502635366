"""The insects that a trap remembers, and how a change of mind about one becomes catch."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trapd.counting.motion import Motion
from trapd.counting.view import Mask
from trapd.tally import Adjustment, Counts, Reason, Tally
from trapdetect.boxes import Floats, Indices
from trapdetect.detections import Detections

UNCOUNTED = -1
_LARGEST_NUMBER = 2**53  # that JavaScript holds exactly
_LEAD_TO_RECLASSIFY = 1.25  # so that a close call does not flip with every photo
_PROBATION = 8  # sightings, after which a catch stays counted however it fades
# How far the mean score must be past the threshold to overturn a verdict. What was not seen
# to arrive needs much more, or a card's specks would trickle into the count as the light changes.
_DOUBT_DATED, _DOUBT_UNDATED = 0.04, 0.24


@dataclass(eq=False)
class Individuals:
    """Parallel arrays, one row to an insect or to a speck that may turn out to be one."""

    classes: tuple[str, ...]
    boxes: Floats  # in the last good photo
    first_seen: NDArray[np.float64]  # Unix time
    dated: Mask  # it was seen to arrive
    evidence: Floats  # the sum of its scores, for each class
    sightings: Indices
    misses: Indices  # good photos since the last sighting
    moves: Indices  # on a light sheet: how often it was found somewhere else...
    travelled: Floats  # ...and how far away, all told
    gone: Mask  # known to have left
    counted_as: Indices  # the class that was reported, or UNCOUNTED
    serials: NDArray[np.int64]  # random, so that a page can name one whatever happens meanwhile
    ruled: Mask  # a person has said what it is, and that stands
    model_said: Indices  # `counted_as` until then

    @classmethod
    def first_sighted(cls, found: Detections, time: datetime, dated: Mask | bool) -> Self:
        rows = len(found)
        evidence = np.zeros((rows, len(found.classes)), np.float32)
        evidence[np.arange(rows), found.class_ids] = found.scores
        return cls(
            found.classes,
            found.boxes.copy(),
            first_seen=np.full(rows, time.timestamp()),
            dated=np.broadcast_to(dated, rows).copy(),
            evidence=evidence,
            sightings=np.ones(rows, np.intp),
            misses=np.zeros(rows, np.intp),
            moves=np.zeros(rows, np.intp),
            travelled=np.zeros(rows, np.float32),
            gone=np.zeros(rows, bool),
            counted_as=np.full(rows, UNCOUNTED, np.intp),
            serials=np.random.default_rng().integers(1, _LARGEST_NUMBER, rows),
            **cls.unruled(rows),
        )

    @staticmethod
    def unruled(rows: int) -> dict[str, NDArray[Any]]:
        return {"ruled": np.zeros(rows, bool), "model_said": np.full(rows, UNCOUNTED, np.intp)}

    @property
    def counted(self) -> Mask:
        return np.asarray(self.counted_as != UNCOUNTED)

    @property
    def mean_scores(self) -> Floats:
        return np.asarray(self.evidence.sum(axis=1) / self.sightings, np.float32)

    @property
    def doubt(self) -> Floats:
        return np.where(self.dated, _DOUBT_DATED, _DOUBT_UNDATED)

    @property
    def likeliest(self) -> Indices:
        leader = self.evidence.argmax(axis=1)
        rows = np.arange(len(self))
        lead = (
            self.evidence[rows, leader] > _LEAD_TO_RECLASSIFY * self.evidence[rows, self.counted_as]
        )
        return np.where(lead | ~self.counted, leader, self.counted_as)

    def margins(self, thresholds: Floats) -> Floats:
        """How far each one's mean score is above its class's threshold."""
        return self.mean_scores - thresholds[self.likeliest]

    def upheld(self, thresholds: Floats) -> Mask:
        """The counted ones, but for those that the next few sightings have shown to be flukes."""
        fluke = (self.margins(thresholds) < -self.doubt) & (self.sightings <= _PROBATION)
        return np.asarray(self.counted & ~fluke)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "classes"}

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Mask | Indices) -> Self:
        return type(self)(self.classes, **{k: v[rows] for k, v in self.arrays().items()})

    def __add__(self, other: Self) -> Self:
        theirs = other.arrays()
        joined = {k: np.concatenate([v, theirs[k]]) for k, v in self.arrays().items()}
        return type(self)(self.classes, **joined)

    def moved(self, motion: Motion) -> Self:
        """A copy, in the next photo's coordinates."""
        return replace(deepcopy(self), boxes=motion.boxes(self.boxes))

    def led_by(self, classes: tuple[str, ...]) -> Self:
        """Renumber for a model whose classes may differ: its own first, then any still in use."""
        in_use = self.evidence.any(axis=0) | np.isin(range(len(self.classes)), self.counted_as)
        names = tuple(dict.fromkeys([*classes, *compress(self.classes, in_use)]))
        moved_to = np.array(
            [*(names.index(n) if n in names else 0 for n in self.classes), UNCOUNTED]
        )
        evidence = np.zeros((len(self), len(names)), np.float32)
        evidence[:, moved_to[:-1][in_use]] = self.evidence[:, in_use]
        verdicts = {
            "counted_as": moved_to[self.counted_as],
            "model_said": moved_to[self.model_said],
        }
        return replace(self, classes=names, evidence=evidence, **verdicts)

    def sight(self, rows: Indices, found: Detections) -> None:
        """Record a good photo in which `rows` were seen as `found`, and the others were not."""
        self.misses += 1
        self.misses[rows] = 0
        self.sightings[rows] += 1
        self.gone[rows] = False
        self.boxes[rows] = found.boxes
        self.evidence[rows, found.class_ids] += found.scores

    def settle(self, are_insects: Mask, newcomers: int) -> Tally:
        """Count just `are_insects` from now on, and say what that changes.

        The last `newcomers` rows are from this photo; a change to any other is an adjustment.
        """
        verdicts = np.where(are_insects, self.likeliest, UNCOUNTED)
        return self._count_as(np.where(self.ruled, self.counted_as, verdicts), newcomers)

    def overrule(self, rows: Indices, verdicts: Indices, silent: Mask) -> Tally:
        """`silent` ones make no adjustment."""
        after = self.counted_as.copy()
        after[rows] = verdicts
        self.model_said = np.where(self.ruled, self.model_said, self.counted_as)
        self.ruled[rows] = True
        self.counted_as[rows[silent]] = after[rows[silent]]
        return self._count_as(after, newcomers=0)

    def _count_as(self, after: Indices, newcomers: int) -> Tally:
        before, self.counted_as = self.counted_as, after
        is_newcomer = np.arange(len(self)) >= len(self) - newcomers

        changes: Counter[tuple[float, int, bool, Reason]] = Counter()
        for row in np.flatnonzero((before != after) & ~is_newcomer):
            if before[row] == UNCOUNTED:
                reason = Reason.CONFIRMED
            else:
                reason = Reason.WITHDRAWN if after[row] == UNCOUNTED else Reason.RECLASSIFIED
            for class_id, sign in (before[row], -1), (after[row], +1):
                if class_id != UNCOUNTED:
                    changes[self.first_seen[row], class_id, not self.dated[row], reason] += sign
        return Tally(
            present=self._count(~self.gone),
            new=self._count(is_newcomer & self.dated),
            undated=self._count(is_newcomer & ~self.dated),
            adjustments=[
                Adjustment(datetime.fromtimestamp(seen, UTC), self.classes[i], n, undated, reason)
                for (seen, i, undated, reason), n in sorted(changes.items())
                if n
            ],
        )

    def _count(self, rows: Mask) -> Counts:
        tally = np.bincount(self.counted_as[rows & self.counted], minlength=len(self.classes))
        return dict(zip(self.classes, tally.tolist(), strict=True))
