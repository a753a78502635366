"""Task-aligned assignment (Feng et al., TOOD, 2021): the cells that already do best learn a label.

A cell's score is trained towards the overlap of its box, so that scores rank boxes by quality.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import NO_LABEL
from trapdetect.networks.base import Targets
from trapdetect.networks.overlap import centres, distance_iou, iou, sides
from trapdetect.networks.unsaid import excused

_CELLS_PER_LABEL = 6
_BOX_WEIGHT = 2.5


def task_aligned_loss(
    boxes: Tensor, logits: Tensor, points: Tensor, cell: int, targets: Targets
) -> Tensor:
    with torch.no_grad():
        covers = _covers(targets.boxes, points, cell)
        label, quality = _assign(boxes, logits.sigmoid(), covers, targets)
        positive = quality > 0
        class_ids = targets.class_ids.gather(1, label).clamp(min=0)
        wanted = one_hot(class_ids, logits.shape[2]) * quality[..., None]
        ignored = (covers & (targets.class_ids == IGNORE)[..., None]).any(dim=1) & ~positive
        truth = targets.boxes.gather(1, label[..., None].expand(-1, -1, 4))
        labelled_as = class_ids.where(positive, NO_LABEL)
        unheard = excused(logits.sigmoid(), labelled_as, targets.unsaid[:, None])
        judged = ~(ignored[..., None] | unheard)

    score_loss = binary_cross_entropy_with_logits(logits, wanted, judged.float(), reduction="sum")
    box_loss = ((1 - distance_iou(boxes[positive], truth[positive])) * quality[positive]).sum()
    return (score_loss + _BOX_WEIGHT * box_loss) / quality.sum().clamp(min=1)


def _covers(labels: Tensor, points: Tensor, cell: int) -> Tensor:
    """Which cells lie in which label (batch, labels, cells). The smallest label still gets one."""
    centre, half = centres(labels), sides(labels) / 2
    reach = half.clamp(min=0.6 * cell) * (half > 0)
    return ((points - centre[:, :, None]).abs() < reach[:, :, None]).all(dim=-1)


def _assign(
    boxes: Tensor, scores: Tensor, covers: Tensor, targets: Targets
) -> tuple[Tensor, Tensor]:
    """For each cell, its label's row and the score that it should give (0 for background)."""
    image, label, cell = (covers & (targets.class_ids != IGNORE)[..., None]).nonzero().unbind(1)
    overlap, fitness = boxes.new_zeros(2, *covers.shape).unbind()
    shared = iou(boxes[image, cell], targets.boxes[image, label]).clamp(min=0.01)
    score = scores[image, cell, targets.class_ids[image, label]]
    overlap[image, label, cell] = shared
    fitness[image, label, cell] = score.clamp(min=1e-6).sqrt() * shared**4

    cutoff = fitness.topk(_CELLS_PER_LABEL, dim=2).values[..., -1:]
    overlap *= fitness >= cutoff
    best, owner = overlap.max(dim=1, keepdim=True)
    fitness *= (overlap == best) & (overlap > 0)
    quality = (
        fitness / fitness.amax(2, keepdim=True).clamp(min=1e-20) * overlap.amax(2, keepdim=True)
    )
    return owner[:, 0], quality.gather(1, owner)[:, 0]
