"""YOLOLite-CSG and its two ablations. Row numbers are those of its paper's Table 2."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from trapdetect.networks.anchor_loss import AnchorLoss
from trapdetect.networks.anchored import Anchored, Prediction
from trapdetect.networks.blocks import doubled
from trapdetect.networks.yololite_blocks import bottleneck, leaky, light_sandglass

Block = Callable[[int, int, bool], nn.Module]


class YoloLite(Anchored):
    # YOLOv3's. The paper lists none, and training fits its own.
    default_anchors = (
        *((10, 13), (16, 30), (33, 23)),
        *((30, 61), (62, 45), (59, 119)),
        *((116, 90), (156, 198), (373, 326)),
    )
    criterion = AnchorLoss()
    sandglass: ClassVar[bool] = False
    attention: ClassVar[bool] = False

    def __init__(self, classes: int) -> None:
        super().__init__(classes)
        deep = light_sandglass if self.sandglass else bottleneck
        self.fine = nn.Sequential(
            leaky(3, 16),  # 0
            self._stage(32, bottleneck, 2),  # 1, 2
            self._stage(64, bottleneck, 3),  # 3, 4
            self._stage(128, bottleneck, 6),  # 5, 6
        )
        self.middle = self._stage(256, deep, 3)  # 7, 8
        self.coarse = self._stage(512, deep, 2)  # 9, 10
        self.coarse_branch = self._branch(512, 1024, 256, deep)  # 11, 12
        self.coarse_head = _head(256, classes)  # 13, 14
        self.to_middle = leaky(256, 128, 1)  # 15
        self.middle_branch = self._branch(384, 256, 128, bottleneck)  # 18, 19
        self.middle_head = _head(128, classes)  # 20, 21
        self.to_fine = leaky(128, 64, 1)  # 22
        self.fine_branch = self._branch(192, 128, 64, bottleneck)  # 25, 26
        self.fine_head = _head(64, classes)  # 27, 28

    def forward(self, images: Tensor) -> list[Tensor]:
        fine = self.fine(images)
        middle = self.middle(fine)
        coarse = self.coarse_branch(self.coarse(middle))
        middle = self.middle_branch(torch.cat([doubled(self.to_middle(coarse)), middle], dim=1))
        fine = self.fine_branch(torch.cat([doubled(self.to_fine(middle)), fine], dim=1))
        return [self.fine_head(fine), self.middle_head(middle), self.coarse_head(coarse)]

    def _stage(self, channels: int, block: Block, repeats: int) -> nn.Module:
        blocks = (block(channels, channels, self.attention) for _ in range(repeats))
        return nn.Sequential(leaky(channels // 2, channels, stride=2), *blocks)

    def _branch(self, inputs: int, widest: int, outputs: int, block: Block) -> nn.Module:
        return nn.Sequential(block(inputs, widest, self.attention), leaky(widest, outputs, 1))


class YoloLiteSG(YoloLite):
    sandglass = True


class YoloLiteCSG(YoloLiteSG):
    attention = True


def _head(inputs: int, classes: int) -> nn.Module:
    return nn.Sequential(leaky(inputs, 2 * inputs), Prediction(2 * inputs, classes))
