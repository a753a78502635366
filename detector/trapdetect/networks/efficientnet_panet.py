"""The light-trap paper's detector: EfficientNet-B2, SPP, PANet and three heads."""

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from trapdetect.networks.anchor_loss import AnchorLoss
from trapdetect.networks.anchored import Anchored, Prediction
from trapdetect.networks.blocks import conv, doubled
from trapdetect.networks.efficientnet import EfficientNetB2

_FINE, _MIDDLE, _COARSE = 96, 192, 448  # channels in the neck; they give the paper's file size


class EfficientNetPANet(Anchored):
    default_anchors = (
        *((29, 35), (55, 70), (72, 117)),
        *((87, 83), (94, 149), (115, 110)),
        *((124, 186), (145, 146), (182, 220)),
    )
    criterion = AnchorLoss(focus=2, smoothing=0.01)
    int8_from = "backbone.stages.2."  # earlier channels differ so in range that INT8 halves the mAP

    def __init__(self, classes: int) -> None:
        super().__init__(classes)
        self.backbone = EfficientNetB2()
        fine, middle, coarse = self.backbone.channels
        self.pool = nn.Sequential(
            _mix(coarse, _COARSE, 1), _PyramidPooling(), _mix(4 * _COARSE, _COARSE, 1)
        )
        self.down_to_middle = _FromAbove(_COARSE, middle, _MIDDLE)
        self.down_to_fine = _FromAbove(_MIDDLE, fine, _FINE)
        self.up_to_middle = _FromBelow(_FINE, _MIDDLE)
        self.up_to_coarse = _FromBelow(_MIDDLE, _COARSE)
        self.heads = nn.ModuleList(
            nn.Sequential(_separable(width, 2 * width), Prediction(2 * width, classes))
            for width in (_FINE, _MIDDLE, _COARSE)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        fine, middle, coarse = self.backbone(images)
        coarse = self.pool(coarse)
        middle = self.down_to_middle(coarse, middle)
        fine = self.down_to_fine(middle, fine)
        middle = self.up_to_middle(fine, middle)
        coarse = self.up_to_coarse(middle, coarse)
        return [head(level) for head, level in zip(self.heads, (fine, middle, coarse), strict=True)]

    def pretrained_layers(self) -> list[nn.Module]:
        return [self.backbone]

    def early_layers(self) -> list[nn.Module]:
        return self.backbone.early_layers()


class _PyramidPooling(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        pooled = [features]
        for _ in range(3):  # windows of 5, 9 and 13, each pooled from the one before
            pooled.append(max_pool2d(pooled[-1], 5, stride=1, padding=2))
        return torch.cat(pooled, dim=1)


class _FromAbove(nn.Module):
    def __init__(self, above: int, beside: int, width: int) -> None:
        super().__init__()
        self.above, self.beside = conv(above, width, 1), conv(beside, width, 1)
        self.mix = _mix(2 * width, width, 2)

    def forward(self, above: Tensor, beside: Tensor) -> Tensor:
        fused: Tensor = self.mix(torch.cat([doubled(self.above(above)), self.beside(beside)], 1))
        return fused


class _FromBelow(nn.Module):
    def __init__(self, below: int, width: int) -> None:
        super().__init__()
        self.below = _separable(below, width, stride=2)
        self.mix = _mix(2 * width, width, 2)

    def forward(self, below: Tensor, beside: Tensor) -> Tensor:
        fused: Tensor = self.mix(torch.cat([self.below(below), beside], 1))
        return fused


def _mix(inputs: int, width: int, rounds: int) -> nn.Module:
    """YOLOv4's runs of three and five convolutions, which widen and narrow in turn."""
    layers = [conv(inputs, width, 1)]
    for _ in range(rounds):
        layers += [_separable(width, 2 * width), conv(2 * width, width, 1)]
    return nn.Sequential(*layers)


def _separable(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(conv(inputs, inputs, 3, stride, groups=inputs), conv(inputs, outputs, 1))
