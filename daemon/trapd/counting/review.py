"""Shows a card's insects to a person, and takes that person's word over the model's."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import cv2
import numpy as np

from trapd.counting.card import Card
from trapd.counting.individuals import UNCOUNTED, Individuals
from trapd.counting.ledger import SAME_SPOT
from trapd.counting.matching import match_in_place
from trapd.markup import Box, Mark, Markup
from trapd.tally import Reason, Tally
from trapdetect.boxes import Floats, Indices, centres
from trapdetect.detections import Detections

_NEW_FOR = timedelta(days=1)
_WORTH_A_LOOK = 0.2  # the mean score from which an uncounted speck is shown
_NOBODY = -1


def mark_up(card: Card, region: Box, classes: tuple[str, ...]) -> Markup:
    everyone = card.individuals
    doubtful = (everyone.misses == 0) & (everyone.mean_scores >= _WORTH_A_LOOK)
    in_view = ~everyone.gone & card.view.contains(centres(everyone.boxes))
    shown = everyone[in_view & (everyone.counted | everyone.ruled | doubtful)]
    zoom, corner = _onto_photo(card, region)
    names = (*shown.classes, None)  # UNCOUNTED is the last
    columns = (
        shown.serials.tolist(),
        map(tuple, (shown.boxes * zoom + corner).clip(0, 1).round(5).tolist()),
        (names[i] for i in shown.counted_as),
        (names[i] for i in np.where(shown.ruled, shown.model_said, shown.counted_as)),
        shown.mean_scores.astype(float).round(2).tolist(),
        (shown.dated & (shown.first_seen > (card.seen - _NEW_FOR).timestamp())).tolist(),
        shown.ruled.tolist(),
    )
    return Markup(classes, region, list(map(Mark, *columns)))


def correct(
    card: Card, review: Markup, time: datetime, later: Iterator[Card], *, dated: bool
) -> list[tuple[Card, Tally]]:
    """`review` is of the card's photo at `time`, which others may have followed.

    An insect that outlasted a change of card is in the `later` ones too. The last to hold it
    answers for its count, so the result has those cards as well.
    """
    everyone, rows, verdicts = _identify(card, review, time, dated)
    corrected = []
    while True:
        following = next(later, None)
        heirs = following.individuals.led_by(everyone.classes) if following else everyone[rows[:0]]
        is_carried = np.isin(everyone.serials[rows], heirs.serials)
        handed_on = is_carried & (everyone.counted_as[rows] != verdicts)
        tally = everyone.overrule(rows, verdicts, silent=is_carried)
        changes = [replace(change, reason=Reason.REVIEWED) for change in tally.adjustments]
        corrected.append((replace(card, individuals=everyone), replace(tally, adjustments=changes)))
        if following is None or not handed_on.any():
            return corrected
        rows, verdicts = (
            _rows_of(everyone.serials[rows[handed_on]].tolist(), heirs),
            verdicts[handed_on],
        )
        card, everyone = following, heirs


def _identify(
    card: Card, review: Markup, time: datetime, dated: bool
) -> tuple[Individuals, Indices, Indices]:
    """The card's individuals with any that were added, the rows that were marked, and as what."""
    marks = review.marks
    named = (*card.individuals.classes, *(mark.name for mark in marks if mark.name))
    known = card.individuals.led_by(tuple(dict.fromkeys(named)))
    verdicts = np.array([known.classes.index(m.name) if m.name else UNCOUNTED for m in marks], int)
    rows = _rows_of([mark.number for mark in marks], known)
    zoom, corner = _onto_photo(card, review.region)
    boxes = (np.reshape([mark.box for mark in marks], (-1, 4)) - corner) / zoom
    boxes = _followed(boxes, rows, known).astype(np.float32)

    # An added insect may be a speck that the trap knows, or one removed for a better box.
    loose = np.flatnonzero(rows == _NOBODY)
    free = np.setdiff1d(np.flatnonzero(~known.gone | known.ruled), rows[verdicts != UNCOUNTED])
    sure = np.ones(len(marks), np.float32)
    drawn = Detections(known.classes, boxes, sure, verdicts.clip(0), sure > 0)
    specks, columns = match_in_place(known[free], drawn[loose], SAME_SPOT)
    specks, columns = free[specks], loose[columns]
    # What has landed since the photo cannot have been meant by "not an insect".
    is_meant = (verdicts[columns] != UNCOUNTED) | (known.first_seen[specks] <= time.timestamp())
    rows[columns[is_meant]] = specks[is_meant]
    known.gone[specks] = False
    added = (rows == _NOBODY) & (verdicts != UNCOUNTED)
    rows[added] = len(known) + np.arange(added.sum())

    order = np.argsort(verdicts, kind="stable")  # so that a redrawn insect outlasts its removal
    order = order[rows[order] != _NOBODY]
    everyone = known + Individuals.first_sighted(drawn[added], time, dated)
    return everyone, rows[order], verdicts[order]


def _rows_of(serials: list[int], known: Individuals) -> Indices:
    row_of = {serial: row for row, serial in enumerate(known.serials.tolist())}
    return np.array([row_of.get(serial, _NOBODY) for serial in serials], np.intp)


def _onto_photo(card: Card, region: Box) -> tuple[Floats, Floats]:
    """The factors and the offsets that take a box from the card's pixels to shares of the photo."""
    corner, far = np.array(region[:2]), np.array(region[2:])
    return np.tile((far - corner) / card.view.size, 2), np.tile(corner, 2)


def _followed(boxes: Floats, rows: Indices, known: Individuals) -> Floats:
    """Where the boxes are now, if the card has been bumped since the photo under review."""
    both = rows != _NOBODY
    if both.sum() < 3:
        return boxes
    then, now = centres(boxes[both]), centres(known.boxes[rows[both]])
    motion, _ = cv2.estimateAffinePartial2D(then.astype(np.float32), now.astype(np.float32))
    if motion is None:
        return boxes
    at = centres(boxes)
    return np.asarray(boxes + np.tile(at @ motion[:, :2].T + motion[:, 2] - at, 2))
