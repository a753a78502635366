"""The loss of the anchored networks: CIoU for boxes, and CIoU again as the confidence to learn."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from trapdetect.datasets.labels import IGNORE
from trapdetect.networks.base import Targets
from trapdetect.networks.overlap import centres, complete_iou, iou, sides

_ANCHOR_RATIO = 2.0  # an anchor learns the labels whose sides are within this factor of its own
_NEARLY_RIGHT = 0.5  # IoU; such a box from a neighbouring cell is not punished, as in YOLOv3
_BOX_WEIGHT = 2.0
_CLASS_WEIGHT = 0.5


class Slots(NamedTuple):
    """One row for each anchor of each cell, in px."""

    corner: Tensor  # the cell's top left
    cell: Tensor  # the cell's side
    anchor: Tensor  # width and height


@dataclass(frozen=True)
class AnchorLoss:
    focus: float = 0.0  # the focal loss's gamma; at 0 it is cross-entropy
    smoothing: float = 0.0

    def __call__(
        self, boxes: Tensor, confidence: Tensor, classes: Tensor, slots: Slots, targets: Targets
    ) -> Tensor:
        with torch.no_grad():
            per_image = zip(boxes, targets.boxes, targets.class_ids, strict=True)
            assigned = [_assign(found, labels, ids, slots) for found, labels, ids in per_image]
            owner, excused = (torch.stack(column) for column in zip(*assigned, strict=True))
            positive = owner >= 0
            label = positive.nonzero()[:, 0], owner[positive]

        fit = complete_iou(boxes[positive], targets.boxes[label])
        deserved = torch.zeros_like(confidence).masked_scatter(positive, fit.detach().clamp(min=0))
        named = one_hot(targets.class_ids[label], classes.shape[2])
        smoothed = named * (1 - self.smoothing) + self.smoothing / 2
        total = (
            self._focal(confidence, deserved)[positive | ~excused].sum()
            + _BOX_WEIGHT * (1 - fit).sum()
            + _CLASS_WEIGHT * _cross_entropy(classes[positive], smoothed).sum()
        )
        return total / positive.sum().clamp(min=1)

    def _focal(self, logits: Tensor, wanted: Tensor) -> Tensor:
        loss = _cross_entropy(logits, wanted)
        return loss * (logits.sigmoid() - wanted).abs() ** self.focus if self.focus else loss


def _assign(boxes: Tensor, labels: Tensor, ids: Tensor, slots: Slots) -> tuple[Tensor, Tensor]:
    """For each slot of one image: the label that it learns or -1, and whether it is let off."""
    into_cell = centres(labels)[:, None] - slots.corner
    in_cell = ((into_cell >= 0) & (into_cell < slots.cell)).all(-1) & (ids != IGNORE)[:, None]
    label, slot = in_cell.nonzero().unbind(1)
    misfit = torch.full_like(in_cell, torch.inf, dtype=torch.float32)
    misfit[label, slot] = (sides(labels)[label] / slots.anchor[slot]).log().abs().amax(-1).exp()
    # A label that suits no anchor still gets its nearest.
    suits = in_cell & (misfit <= misfit.amin(1, keepdim=True).clamp(min=_ANCHOR_RATIO))
    least, owner = misfit.where(suits, torch.inf).min(0)

    ignored = labels[(ids == IGNORE) & (sides(labels) > 0).all(-1), None]
    at = centres(boxes)
    in_ignored = ((at > ignored[..., :2]) & (at < ignored[..., 2:])).all(-1).any(0)
    nearly_right = (iou(labels[ids != IGNORE, None], boxes) > _NEARLY_RIGHT).any(0)
    return owner.where(least.isfinite(), -1), in_ignored | nearly_right


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, wanted, reduction="none")
