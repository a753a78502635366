"""Finds the photos that show one card: those where the same insects lie in the same pattern.

Only the labelled insects are compared, since every card of a make has the same grid and print.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from trapdetect.boxes import Floats, Indices, centres, lengths
from trapdetect.datasets.labels import LabelledPhoto
from trapdetect.datasets.sheets import close_up, grid
from trapdetect.images import Scale

_SCALE = Scale(3_000_000, 0)
_INSECTS = 100  # the largest of a photo
_PATCH, _ACROSS = 48, 10
_FEATURES = 400
_NEIGHBOURS = 4
_TRIES = 4  # a photo is compared with this many likely strangers before it is left alone
_TOLERANCE = 12  # px
_ENOUGH_FEATURES, _ENOUGH_INSECTS, _ENOUGH_LABELS = 10, 3, 5
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{20,}")


@dataclass(frozen=True)
class _Looks:
    labels: Floats  # their centres
    points: Floats
    descriptors: Floats
    insects: Indices  # which one each feature lies on


def find_cards(photos: list[LabelledPhoto]) -> list[list[int]]:
    """The photos' positions in the list, grouped by card."""
    cards = {index: [index] for index in range(len(photos))}

    def join(a: int, b: int) -> None:
        if cards[a] is not cards[b]:
            smaller, larger = sorted((cards[a], cards[b]), key=len)
            larger += smaller
            cards.update(dict.fromkeys(smaller, larger))

    for original, copy in find_copies(photos):
        join(original, copy)
    looks = [_looks(photo) for photo in photos]
    for index, likely in enumerate(_likeliest_partners(looks)):
        misses = 0
        for other in likely:
            if misses < _TRIES and cards[index] is not cards[other]:
                if _same_pattern(looks[index], looks[other]):
                    join(index, other)
                else:
                    misses += 1
    return sorted(sorted(card) for index, card in cards.items() if card[0] == index)


def find_copies(photos: list[LabelledPhoto]) -> Iterator[tuple[int, int]]:
    """Pairs that are one photo, by their bytes or by Roboflow's names. Much quicker than cards."""
    first_with: dict[Hashable, int] = {}
    for index, photo in enumerate(photos):
        originals = {first_with.setdefault(mark, index) for mark in _marks_of_a_copy(photo)}
        yield from ((original, index) for original in originals - {index})


def _marks_of_a_copy(photo: LabelledPhoto) -> Iterator[Hashable]:
    yield hashlib.sha256(photo.path.read_bytes()).digest()
    if copy := _ROBOFLOW_COPY.fullmatch(photo.path.stem):
        yield copy[1]


def _looks(photo: LabelledPhoto) -> _Looks:
    """SIFT features, from one small sheet of close-ups, so that no time goes on bare card."""
    frame = photo.load(_SCALE)
    boxes = photo.boxes * (frame.zoom * 2)
    boxes = boxes[np.argsort(-lengths(boxes))[:_INSECTS]]
    spans = np.maximum(lengths(boxes) * 2, _PATCH)
    grey = np.asarray(cv2.cvtColor(frame.pixels, cv2.COLOR_BGR2GRAY), np.uint8)
    patches = [close_up(grey, *view, _PATCH) for view in zip(centres(boxes), spans, strict=True)]
    features: Sequence[cv2.KeyPoint] = ()
    if patches:
        vivid = [cv2.normalize(patch, patch, 0, 255, cv2.NORM_MINMAX) for patch in patches]
        sheet = grid([np.asarray(patch, np.uint8) for patch in vivid], _ACROSS)
        middle = np.pad(np.ones((_PATCH // 2,) * 2, np.uint8), _PATCH // 4)
        mask = grid([middle] * len(patches), _ACROSS, blank=0)
        features, descriptors = cv2.SIFT.create(_FEATURES, 3, 0.02).detectAndCompute(sheet, mask)
    if not features:
        return _Looks(
            centres(boxes), np.empty((0, 2)), np.empty((0, 128), np.float32), np.empty(0, np.intp)
        )
    cell, within = np.divmod([feature.pt for feature in features], _PATCH)
    insects = (cell @ (1, _ACROSS)).astype(np.intp)
    points = centres(boxes)[insects] + (within / _PATCH - 0.5) * spans[insects, None]
    return _Looks(centres(boxes), points, np.asarray(descriptors, np.float32), insects)


def _likeliest_partners(looks: list[_Looks]) -> Iterator[list[int]]:
    """For each photo, those that hold the features nearest to its own."""
    if sum(len(photo.points) for photo in looks) <= _NEIGHBOURS:
        return
    everything = np.concatenate([photo.descriptors for photo in looks])
    owners = np.repeat(np.arange(len(looks)), [len(photo.points) for photo in looks])
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(everything, {"algorithm": 1, "trees": 4})
    for photo in looks:
        votes: Counter[int] = Counter()
        if len(photo.points):
            rows, distances = index.knnSearch(photo.descriptors, _NEIGHBOURS + 1, params={})
            # A feature speaks for a photo as far as it is nearer than its farthest neighbour.
            weights = 1.01 - distances / distances[:, -1:].clip(1)
            for owner, weight in zip(owners[rows.astype(np.intp)].flat, weights.flat, strict=True):
                votes[int(owner)] += weight
        yield [owner for owner, _ in votes.most_common()]


def _same_pattern(a: _Looks, b: _Looks) -> bool:
    matches = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True).match(a.descriptors, b.descriptors)
    if len(matches) < _ENOUGH_INSECTS:
        return False
    i, j = np.array([(m.queryIdx, m.trainIdx) for m in sorted(matches, key=lambda m: m.distance)]).T
    motion, agrees = cv2.estimateAffinePartial2D(
        a.points[i], b.points[j], ransacReprojThreshold=_TOLERANCE
    )
    if motion is None or not 0.4 < np.hypot(*motion[0, :2]) < 2.5:
        return False
    agrees = agrees.ravel() == 1
    insects = min(len({*a.insects[i[agrees]]}), len({*b.insects[j[agrees]]}))
    if agrees.sum() >= _ENOUGH_FEATURES and insects >= _ENOUGH_INSECTS:
        return True
    # A few faint insects give few features, but then nearly all of their labels coincide.
    moved = a.labels @ motion[:, :2].T + motion[:, 2]
    near = np.linalg.norm(moved[:, None] - b.labels, axis=2) < _TOLERANCE
    coincide = min(near.any(axis=0).sum(), near.any(axis=1).sum())
    return bool(coincide >= max(_ENOUGH_LABELS, 0.6 * min(near.shape)))
