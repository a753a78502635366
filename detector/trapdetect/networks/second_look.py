"""A second look at each likely insect, in a close-up that it fills whatever its size.

Most of a trap is bare, so this spends on insects alone what a larger network would spend
everywhere. It learns apart from the first look, and the two opinions are averaged.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, grid_sample, one_hot

from trapdetect.close_ups import CloseUps
from trapdetect.datasets.labels import IGNORE
from trapdetect.datasets.samples import NO_LABEL
from trapdetect.networks.base import Channels, Targets
from trapdetect.networks.blocks import conv, plus_input, stem
from trapdetect.networks.overlap import centres, distance_iou, iou, sides
from trapdetect.networks.unsaid import excused

CLOSE_UPS = CloseUps(side=64, reach=1.7, surround=16, from_score=0.1)

_SAY_IN_CLASS = 2 / 3  # it sees the details that tell species apart
_SAME_INSECT = 0.25  # the overlap from which a proposal is taken to mean a label
_POOR_BOX, _GOOD_BOX = 0.2, 0.7  # overlaps that earn a score of 0 and of 1
_BOX_WEIGHT = 2.5


class SecondLook(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            stem(32, patch=4),
            _residual(32, 1),
            conv(32, 64, 3, 2),
            _residual(64, 2),
            conv(64, 96, 3, 2),
            _residual(96, 2),
            conv(96, 64, 1),
            nn.Conv2d(64, 192, CLOSE_UPS.side // 16),
        )
        self.size = nn.Linear(1, 192)  # which the close-up hides
        # Each class has a box of its own, since sets differ in how tightly they draw them.
        self.verdict = nn.Linear(192, 5 * classes)
        with torch.no_grad():
            self.verdict.weight *= 0.1

    def forward(self, close_ups: Tensor, proposals: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes (proposals, classes, 4) and logits (proposals, classes)."""
        seen, span = self.body(close_ups).flatten(1), _spans(proposals)
        with torch.autocast(seen.device.type, enabled=False):
            features = (seen.float() + self.size((span / CLOSE_UPS.side).log())).relu()
            verdicts = torch.unflatten(self.verdict(features), 1, (5, -1)).transpose(1, 2)
        centre = centres(proposals)[:, None] + verdicts[..., :2] * span[:, None] / 8
        half = (verdicts[..., 2:4] / 2).clamp(max=1.5).exp() * span[:, None] / 5
        return torch.cat([centre - half, centre + half], dim=2), verdicts[..., 4]

    def reconsider(
        self, close_ups: Tensor, first_boxes: Tensor, first_scores: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The boxes and scores that both looks come to."""
        boxes, logits = self(close_ups, first_boxes)
        # Looks that agree on an insect but not on its class must not cancel out.
        (sure, vote), (second_sure, second_vote) = map(_opinion, (first_scores, logits.sigmoid()))
        scores = (sure * second_sure).sqrt() * (vote + (second_vote - vote) * _SAY_IN_CLASS)
        own = _of_class(boxes, scores.argmax(dim=1))
        return (first_boxes + own) / 2, scores

    def shared_channels(self) -> list[Channels]:
        """Each stage is a convolution and a residual block, which the next stage reads."""
        layers = list(self.body)
        return [Channels(layers[at : at + 2], layers[at + 1 : at + 3]) for at in (0, 2, 4)]


def cut_close_ups(images: Tensor, owners: Tensor, proposals: Tensor) -> Tensor:
    """What `CloseUps.cut` does on a trap. `owners` says which image each proposal is in."""
    count, _, height, width = images.shape
    side, device = CLOSE_UPS.side, images.device
    across = (torch.arange(side, device=device) + 0.5) / side - 0.5
    x, y = (centres(proposals)[..., None] + _spans(proposals)[..., None] * across).unbind(1)
    # The batch is read as one tall picture, so that one call cuts them all.
    tall = images.permute(0, 2, 3, 1).reshape(1, -1, width, 3).permute(0, 3, 1, 2)
    y = (y.clamp(0.5, height - 0.5) + owners[:, None] * height) / (count * height)
    grid = (
        torch.stack(
            [(x / width)[:, None].expand(-1, side, -1), y[..., None].expand(-1, -1, side)], 3
        )
        * 2
        - 1
    )
    cut = grid_sample(tall, grid.view(1, -1, side, 2), padding_mode="border", align_corners=False)
    return cut.view(3, -1, side, side).transpose(0, 1).contiguous(memory_format=torch.channels_last)


def second_look_loss(
    boxes: Tensor, logits: Tensor, owners: Tensor, proposals: Tensor, targets: Targets
) -> Tensor:
    labels, class_ids, unsaid = (part[owners] for part in targets)
    overlap, nearest = (iou(proposals[:, None], labels) * (class_ids != IGNORE)).max(dim=1)
    positive, truth = overlap > _SAME_INSECT, _of_class(labels, nearest)
    class_id = class_ids.gather(1, nearest[:, None])[:, 0].clamp(min=0)
    boxes = _of_class(boxes, class_id)
    with torch.no_grad():
        quality = ((iou(boxes, truth) - _POOR_BOX) / (_GOOD_BOX - _POOR_BOX)).clamp(0, 1)
        wanted = one_hot(class_id, logits.shape[1]) * (quality * positive)[:, None]
        within = ((centres(proposals)[:, None] - centres(labels)).abs() < sides(labels) / 2).all(2)
        ignored = (within & (class_ids == IGNORE)).any(dim=1) & ~positive
        unheard = excused(logits.sigmoid(), class_id.where(positive, NO_LABEL), unsaid)
        judged = ~(ignored[:, None] | unheard)
    score_loss = binary_cross_entropy_with_logits(logits, wanted, judged.float(), reduction="sum")
    box_loss = ((1 - distance_iou(boxes, truth)) * positive).sum()
    return (score_loss + _BOX_WEIGHT * box_loss) / len(proposals)


def _opinion(scores: Tensor) -> tuple[Tensor, Tensor]:
    """How sure a look is of an insect, and each class's share in that."""
    total = scores.sum(dim=1, keepdim=True).clamp(min=1e-6)
    return total.clamp(max=1), scores / total


def _residual(channels: int, depth: int) -> nn.Module:
    return plus_input(nn.Sequential(*(conv(channels, channels) for _ in range(depth))))


def _spans(proposals: Tensor) -> Tensor:
    return sides(proposals).amax(dim=1, keepdim=True) * CLOSE_UPS.reach + CLOSE_UPS.surround


def _of_class(boxes: Tensor, chosen: Tensor) -> Tensor:
    return boxes.gather(1, chosen[:, None, None].expand(-1, 1, 4))[:, 0]
