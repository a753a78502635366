"""Our own detector: a small feature pyramid with one anchor-free head at stride 8, and then
a second look at whatever that finds.

It has only plain convolutions, ReLU and addition, which quantise without loss.
"""

from collections.abc import Mapping, Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d

from trapdetect.networks.base import Channels, ClassRows, Network, Targets
from trapdetect.networks.blocks import Residual, conv, doubled, plus_input, stem
from trapdetect.networks.overlap import centres, sides
from trapdetect.networks.second_look import CLOSE_UPS, SecondLook, cut_close_ups, second_look_loss
from trapdetect.networks.task_aligned import task_aligned_loss
from trapdetect.tiling import Tiling

_WIDTHS = 32, 48, 96  # channels at strides 8, 16 and 32
_CELL = 8  # px
_USUAL_INSECT = 32  # px; what a raw size of zero means
_PROPOSALS = 12  # for each training crop, on average
_SHIFT, _STRETCH = 0.06, 0.16  # as far as the first look errs on a new camera


class Compact(Network):
    # The margin is nearly the receptive field's radius, so tiling hardly moves a score.
    tiling = Tiling(stride=32, tile=2560, margin=256)
    close_ups = CLOSE_UPS
    crop = 320
    partial_labels = True

    def __init__(self, classes: int, widths: Sequence[int] = _WIDTHS) -> None:
        super().__init__(classes)
        fine, middle, coarse = widths
        self.fine = nn.Sequential(stem(32, patch=4), conv(32, fine, 3, 2), _residual(fine, 1))
        self.middle = nn.Sequential(conv(fine, middle, 3, 2), _residual(middle, 2))
        self.coarse = nn.Sequential(
            conv(middle, coarse, 3, 2), _residual(coarse, 2), conv(coarse, middle, 1)
        )
        self.context = plus_input(nn.Sequential(conv(middle, coarse), conv(coarse, middle)))
        self.merge = nn.Sequential(conv(middle, middle), conv(middle, fine, 1))
        self.head = conv(fine, fine)
        self.box = nn.Conv2d(fine, 4, 1)
        self.score = nn.Conv2d(fine, classes, 1)
        self.second = SecondLook(classes)
        with torch.no_grad():
            self.box.weight *= 0.1
            self.score.get_parameter("bias").fill_(-4.5)  # nearly every cell is empty

    @classmethod
    def shaped_for(cls, tensors: Mapping[str, Tensor], classes: int) -> Self:
        layers = "fine.1", "middle.0", "coarse.0"
        return cls(classes, [tensors[f"{layer}.1.bias"].numel() for layer in layers])

    def forward(self, images: Tensor) -> list[Tensor]:
        fine = self.fine(images)
        middle = self.middle(fine)
        middle = self.merge(middle + doubled(self.context(self.coarse(middle))))
        features = self.head(fine + doubled(middle))
        # As one product: a float convolution would make onnxruntime rearrange the features twice.
        weight = torch.cat([self.box.weight, self.score.weight]).flatten(1)
        bias = torch.cat([self.box.get_parameter("bias"), self.score.get_parameter("bias")])
        both = (features.permute(0, 2, 3, 1) @ weight.T).permute(0, 3, 1, 2) + bias[:, None, None]
        maps = [both[:, :4], both[:, 4:]]
        if not self.training:
            return maps
        owners, proposals = self._proposals([part.float() for part in maps])
        return [
            *maps,
            *self.second(cut_close_ups(images, owners, proposals), proposals),
            owners,
            proposals,
        ]

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        offsets, logits, *_ = maps
        centre = _cell_centres(offsets) + offsets[:, :2] * (2 * _CELL)
        half = offsets[:, 2:].clamp(max=3.5).exp() * (_USUAL_INSECT / 2)
        return _rows(torch.cat([centre - half, centre + half], dim=1)), _rows(logits.sigmoid())

    def loss(self, maps: list[Tensor], targets: Targets) -> Tensor:
        boxes, _ = self.decode(maps)
        points = _rows(_cell_centres(maps[0]))[0]
        first = task_aligned_loss(boxes, _rows(maps[1]), points, _CELL, targets)
        better, logits, owners, proposals = maps[2:]
        return first + second_look_loss(better, logits, owners.long(), proposals, targets)

    def reconsider(self, close_ups: Tensor, boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        return self.second.reconsider(close_ups, boxes, scores)

    def disagreement(self, originals: Tensor, pupils_maps: list[Tensor]) -> Tensor:
        _, pupils_first, _, pupils_second, owners, proposals = pupils_maps
        with torch.no_grad():
            first: Tensor = self(originals)[1].float().sigmoid()
            reframed = _jittered(proposals, 0.5)  # nor should the framing of a close-up matter
            close_ups = cut_close_ups(originals, owners, reframed)
            second = self.second(close_ups, reframed)[1].sigmoid()
        first_apart = binary_cross_entropy_with_logits(pupils_first, first, reduction="sum")
        second_apart = binary_cross_entropy_with_logits(pupils_second, second, reduction="sum")
        return first_apart / first.sum().clamp(min=1) + second_apart / len(second)

    def shared_channels(self) -> list[Channels]:
        (patches, to_fine, fine), (to_middle, middle) = self.fine, self.middle
        return [
            Channels([patches], [to_fine]),
            Channels([to_fine, fine, self.merge], [fine, to_middle, self.head]),
            Channels(
                [to_middle, middle, self.coarse, self.context],
                [middle, self.coarse, self.context, self.merge],
            ),
            Channels([self.head], [self.box, self.score]),
            *self.second.shared_channels(),
        ]

    def later_layers(self) -> tuple[str, ...]:
        return "context.", "second."

    def class_layers(self) -> dict[str, ClassRows]:
        return {
            "score": ClassRows(groups=1, shared=0),
            "second.verdict": ClassRows(groups=5, shared=0),
        }

    @torch.no_grad()
    def _proposals(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """A random few of the boxes that a trap would look at again, with their images' rows."""
        scores = maps[1].amax(dim=1, keepdim=True).sigmoid()
        peaks = scores == max_pool2d(scores, 3, stride=1, padding=1)
        chances = peaks * scores.clamp(max=1.5 * CLOSE_UPS.from_score) * torch.rand_like(scores)
        picks = chances.flatten().topk(_PROPOSALS * len(scores)).indices
        boxes = self.decode(maps)[0].flatten(0, 1)[picks].clamp(0, self.crop)
        return picks // scores[0].numel(), _jittered(boxes, 1)


def _jittered(boxes: Tensor, strength: float) -> Tensor:
    shift, stretch = (torch.randn_like(boxes) * strength).chunk(2, dim=1)
    centre = centres(boxes) + sides(boxes) * shift * _SHIFT
    half = sides(boxes).clamp(min=2) / 2 * (stretch * _STRETCH).exp()
    return torch.cat([centre - half, centre + half], dim=1)


def _residual(channels: int, depth: int) -> nn.Module:
    return Residual(nn.Sequential(*(conv(channels, channels) for _ in range(depth))))


def _cell_centres(like: Tensor) -> Tensor:
    """The x and y of each cell, as a map of two channels."""
    rows, columns = like.shape[2:]
    x = (torch.arange(columns, device=like.device) + 0.5) * _CELL
    y = (torch.arange(rows, device=like.device) + 0.5) * _CELL
    return torch.stack([x[None].expand(rows, -1), y[:, None].expand(-1, columns)])[None]


def _rows(maps: Tensor) -> Tensor:
    return maps.flatten(2).transpose(1, 2)
