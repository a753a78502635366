"""Two aligned photos of a card, and what they say about any spot on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from trapd.counting.motion import Motion, guesses
from trapd.counting.view import INK_STEP, Mask, View
from trapdetect.boxes import Floats, centres, sides

_PATCH = 12  # samples along each side of a box
_LANDMARKS = 150  # more would align no better
_ALIKE = 0.65  # the correlation from which a spot shows the same thing
_WELL_ALIGNED = 0.9
_VIBRATION = 25  # px
_PLENTY_OF_MARKS = 2000  # px of ink
_GRAIN = 10  # ink that bare card can have
_TRACE = 0.3  # a mark with less than this share of its ink left is not there


@dataclass(frozen=True, eq=False)
class Comparison:
    before: View
    after: View
    motion: Motion
    witnesses: Floats  # boxes of the insects that `before` is known to show

    @classmethod
    def align(cls, before: View, after: View, witnesses: Floats, found: Floats) -> Self:
        """Take the motion that best carries the witnesses, or any marks, onto themselves."""
        landmarks = witnesses[:: len(witnesses) // _LANDMARKS + 1]
        best, best_fit = Motion(), -1.0
        for motion in guesses(before, after, landmarks, found):
            trial = cls(before, after, motion, landmarks)
            fit = trial.overall_likeness
            if len(landmarks):
                fit = 0.8 * float(np.square(trial.likeness.clip(0)).mean()) + 0.2 * fit
            if (
                fit > best_fit + 0.02 and trial._beats_chance
            ):  # a fancier guess has to earn its place
                best, best_fit = motion, fit
            if best_fit >= _WELL_ALIGNED**2:
                break
        return cls(before, after, best, witnesses)

    @cached_property
    def likeness(self) -> Floats:
        """For each witness, how its spot correlates between the photos. Fog does not lower it."""
        return _correlation(*self._witness_patches)

    @cached_property
    def overall_likeness(self) -> float:
        whole = np.array([[0, 0, *self.before.size]], np.float32)
        return float(_correlation(*self._patches(_grid(whole, 160)))[0])

    @property
    def is_slight(self) -> bool:
        """Whether the motion is no more than vibration."""
        at = centres(self.witnesses) if len(self.witnesses) else self.before.size[None] / 2
        return bool(np.abs(self.motion.points(at) - at).max() <= _VIBRATION)

    @cached_property
    def in_view(self) -> Mask:
        return self.after.contains(self.motion.points(centres(self.witnesses)))

    @cached_property
    def still_there(self) -> Mask:
        return (self.likeness >= _ALIKE) & self.in_view

    @cached_property
    def hidden(self) -> Mask:
        """The witnesses in front of which there is now something that is not card."""
        cells = self.after.cells(self.motion.points(centres(self.witnesses)))
        return np.asarray(~self.card_after[cells] & ~self.still_there)

    @property
    def visible(self) -> Mask:
        """The witnesses whose spot the later photo shows."""
        return self.in_view & ~self.hidden

    @cached_property
    def vanished(self) -> Mask:
        """The witnesses whose spot is now bare card."""
        before, after = (_inner(patches) for patches in self._witness_patches)
        faded = after.max(axis=1) < _TRACE * self.contrast * before.max(axis=1) + _GRAIN
        return np.asarray(faded & self.visible & ~self.still_there)

    @cached_property
    def contrast(self) -> float:
        """How strong the same marks look now, against before."""
        before, after = (patches[self.still_there] for patches in self._witness_patches)
        if len(before):
            return float(np.median(after.std(axis=1) / np.maximum(before.std(axis=1), 1)))
        if not len(self.witnesses) and self.overall_likeness >= _ALIKE:
            return self.after.depth / max(self.before.depth, 1 / 255)
        return 1.0

    @property
    def shows_the_same_insects(self) -> bool:
        """Whether more of those that could be seen are in their places than chance allows."""
        visible = int(self.visible.sum())
        return bool(
            self.still_there.sum() >= max(0.35 * visible, min(3, len(self.witnesses) / 2), 1)
        )

    @property
    def is_smeared(self) -> bool:
        """Whether the marks went by smearing, which softens the trap too and leaves ghosts."""
        before, after = self.before, self.after
        has_faint_print = after.depth > _GRAIN / 255 * 2 and after.sharpness > 0.5
        if before.is_blank or not after.is_blank or has_faint_print:
            return False
        if before.outline > 0.15 and after.outline < 0.5 * before.outline:
            return _alike_at_a_glance(before.colours.mean(axis=2), after.colours.mean(axis=2)) > 0.7
        return _alike_at_a_glance(before.ink * (before.ink > 4 * _GRAIN), after.ink) > 0.4

    @cached_property
    def card_before(self) -> Mask:
        return self.before.card_area(self._hue)

    @cached_property
    def card_after(self) -> Mask:
        return self.after.card_area(self._hue)

    def seen_before(self, boxes: Floats) -> Mask:
        """Whether the earlier photo covered these spots of the later one."""
        return self.before.contains(self.motion.inverse().points(centres(boxes)))

    def bare(self, boxes: Floats) -> Mask:
        """Whether the later photo shows nothing but card in these boxes."""
        at = centres(boxes)
        blank = _inner(_sample(self.after.soft_ink, _grid(boxes, _PATCH))).max(axis=1) < _GRAIN
        return np.asarray(blank & self.after.contains(at) & self.card_after[self.after.cells(at)])

    def other_marks_are_new(self, insects: Floats) -> bool:
        """Whether the later photo has print or dirt besides `insects`, nearly all of it new."""
        marks = self.after.soft_ink > 4 * _GRAIN
        for x1, y1, x2, y2 in (insects / INK_STEP + (-8, -8, 8, 8)).astype(int).clip(0).tolist():
            marks[y1:y2, x1:x2] = False
        spots = np.argwhere(marks)[None, :, ::-1].astype(np.float32) * INK_STEP
        if spots.shape[1] < _PLENTY_OF_MARKS:
            return False
        earlier = self.motion.inverse().points(spots[:, :: spots.shape[1] // _PLENTY_OF_MARKS])
        return bool((_sample(self.before.soft_ink, earlier) > 1.5 * _GRAIN).mean() < 0.15)

    def arrived(self, boxes: Floats) -> Mask:
        """Whether most of the ink in these boxes of the later photo is new."""
        grid = _grid(boxes, _PATCH)
        spread = cv2.dilate(self.before.soft_ink, np.ones((3, 3), np.uint8))
        before = _sample(spread, self.motion.inverse().points(grid)) * self.contrast
        after = _sample(self.after.soft_ink, grid)
        marks = np.square(np.maximum(after - _GRAIN, 0))
        fresh = marks * (before < _TRACE * after + _GRAIN / 2)
        return np.asarray(fresh.sum(axis=1) >= 0.35 * marks.sum(axis=1))

    @property
    def _beats_chance(self) -> bool:
        """Some leap or other will put one insect on top of another that looks like it."""
        if self.is_slight or self.overall_likeness >= _ALIKE or self.still_there.sum() >= 3:
            return True
        return len(self.witnesses) > 0 and bool(self.likeness.min() >= _WELL_ALIGNED)

    @cached_property
    def _hue(self) -> Floats:
        return self.before.card_hue(centres(self.witnesses))

    @cached_property
    def _witness_patches(self) -> tuple[Floats, Floats]:
        return self._patches(_grid(self.witnesses, _PATCH, reach=1.5))

    def _patches(self, grid: Floats) -> tuple[Floats, Floats]:
        moved = self.motion.points(grid)
        return _sample(self.before.soft_ink, grid), _sample(self.after.soft_ink, moved)


def _grid(boxes: Floats, samples: int, reach: float = 1) -> Floats:
    """Evenly spread points over each box: (boxes, samples squared, 2)."""
    steps = ((np.arange(samples, dtype=np.float32) + 0.5) / samples - 0.5) * reach
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    return np.asarray(centres(boxes)[:, None] + sides(boxes)[:, None] * offsets, np.float32)


def _inner(patches: Floats) -> Floats:
    """The middle of each patch, away from the neighbours."""
    cut = _PATCH // 4
    middle = patches.reshape(-1, _PATCH, _PATCH)[:, cut:-cut, cut:-cut]
    return middle.reshape(-1, (_PATCH - 2 * cut) ** 2)


def _sample(ink: cv2.typing.MatLike, points: Floats) -> Floats:
    if not len(points):
        return np.empty(points.shape[:2], np.float32)
    x, y = np.moveaxis(points, -1, 0) / INK_STEP - 0.5
    return np.asarray(cv2.remap(ink, x, y, cv2.INTER_LINEAR), np.float32)


def _alike_at_a_glance(*pictures: cv2.typing.MatLike) -> float:
    """The correlation of two pictures without their detail, however faint they are."""
    coarse = (
        cv2.resize(p * np.float32(8), (96, 96), interpolation=cv2.INTER_AREA) for p in pictures
    )
    a, b = (np.asarray(cv2.GaussianBlur(p, (0, 0), 1.2), np.float32).reshape(1, -1) for p in coarse)
    return float(_correlation(a, b)[0])


def _correlation(a: Floats, b: Floats) -> Floats:
    """Pearson's, row by row, held near zero where either row is all but flat."""
    a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
    spread = np.sqrt((np.square(a).mean(axis=1) + 1) * (np.square(b).mean(axis=1) + 1))
    return np.asarray((a * b).mean(axis=1) / spread, np.float32)
