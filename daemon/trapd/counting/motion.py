"""How the card moved between two photos."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from trapd.counting.view import INK_STEP, View
from trapdetect.boxes import Floats, centres, sides

_TOLERANCE = 4.0  # px
_ENOUGH_FOR_PERSPECTIVE = 30  # agreeing points
_ENOUGH_FOR_ZOOM = 12
_FEATURES = 800


@dataclass(frozen=True, eq=False)
class Motion:
    matrix: Floats = field(default_factory=lambda: np.eye(3, dtype=np.float32))

    def inverse(self) -> "Motion":
        return Motion(np.linalg.inv(self.matrix).astype(np.float32))

    def points(self, points: Floats) -> Floats:
        if not points.size:
            return points
        moved = cv2.perspectiveTransform(points.reshape(1, -1, 2), self.matrix)
        return np.asarray(moved, np.float32).reshape(points.shape)

    def boxes(self, boxes: Floats) -> Floats:
        """Boxes keep their area: bounding the turned corners would grow them with every photo."""
        linear = np.abs(self.matrix[:2, :2] / self.matrix[2, 2])
        turned = linear[0, 1] > linear[0, 0]
        half = sides(boxes)[:, :: -1 if turned else 1] * float(np.hypot(*linear[0])) / 2
        at = self.points(centres(boxes))
        return np.concatenate([at - half, at + half], axis=1)


def guesses(before: View, after: View, landmarks: Floats, found: Floats) -> Iterator[Motion]:
    """Motions worth checking, cheapest first, given boxes on the card in each photo."""
    yield Motion()
    if before.ink.shape == after.ink.shape and len(landmarks):
        yield from _follow(before, after, centres(landmarks))
    # The insects come first, because the trap's frame stays put when the card slips in it.
    if len(landmarks) and len(found):
        yield from _match_features(before, after, landmarks, found)
    yield from _match_features(before, after, None, None)


def _follow(before: View, after: View, points: Floats) -> Iterator[Motion]:
    """Optical flow: quick and exact for vibration."""
    start = points / INK_STEP
    end, followed, _ = cv2.calcOpticalFlowPyrLK(
        before.soft_ink, after.soft_ink, start, start.copy(), winSize=(21, 21), maxLevel=3
    )
    kept = followed.ravel() == 1
    source, target = points[kept], np.asarray(end[kept] * INK_STEP, np.float32)
    yield from _fit(source, target)
    if len(source):
        shift = np.eye(3, dtype=np.float32)
        shift[:2, 2] = np.median(target - source, axis=0)
        yield Motion(shift)


def _match_features(
    before: View, after: View, near_before: Floats | None, near_after: Floats | None
) -> Iterator[Motion]:
    """ORB features: slower, but a bump or a turn of any size."""
    source, source_looks = _features(before, near_before)
    target, target_looks = _features(after, near_after)
    if len(source) and len(target):
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(source_looks, target_looks)
        yield from _fit(
            source[[m.queryIdx for m in matches]], target[[m.trainIdx for m in matches]]
        )


def _features(view: View, near: Floats | None) -> tuple[Floats, cv2.typing.MatLike]:
    mask = np.full_like(view.ink, 255 if near is None else 0)
    if near is not None:
        for x1, y1, x2, y2 in (near / INK_STEP).astype(int).clip(0).tolist():
            mask[y1:y2, x1:x2] = 255
    contrast = cv2.convertScaleAbs(view.soft_ink, alpha=1 / max(view.depth, 0.1))
    orb = cv2.ORB.create(_FEATURES, nlevels=3, edgeThreshold=16)
    keypoints, looks = orb.detectAndCompute(contrast, mask)
    return np.array([k.pt for k in keypoints], np.float32).reshape(-1, 2) * INK_STEP, looks


def _fit(source: Floats, target: Floats) -> Iterator[Motion]:
    if len(source) < 3:
        return
    rigid, agree = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=_TOLERANCE)
    if rigid is None or agree.sum() < 3:
        return
    zoom = float(np.hypot(*rigid[0, :2]))
    if not abs(np.log(zoom + 1e-9)) < (0.8 if agree.sum() >= _ENOUGH_FOR_ZOOM else 0.05):
        return
    yield Motion(np.vstack([rigid, [0, 0, 1]]).astype(np.float32))
    if agree.sum() >= _ENOUGH_FOR_PERSPECTIVE:
        tilted, agree_tilted = cv2.findHomography(source, target, cv2.RANSAC, _TOLERANCE)
        if tilted is not None and agree_tilted.sum() > 1.1 * agree.sum():
            yield Motion(tilted.astype(np.float32))
