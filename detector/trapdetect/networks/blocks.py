"""Layers that quantise without loss: plain convolutions, ReLU and addition."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return _activated(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False))


def stem(outputs: int, patch: int) -> nn.Sequential:
    return _activated(_Patches(3, outputs, patch, patch, bias=False))


def _activated(layer: nn.Conv2d) -> nn.Sequential:
    norm = nn.BatchNorm2d(layer.out_channels, momentum=0.03)
    return nn.Sequential(layer, norm, nn.ReLU(inplace=True))


class _Patches(nn.Conv2d):
    def forward(self, images: Tensor) -> Tensor:
        if not torch.compiler.is_exporting():
            return super().forward(images)
        # The same sums, with each row of a patch read as one pixel of many channels:
        # onnxruntime's quick INT8 kernel needs a multiple of four.
        patch = self.stride[0]
        rows = torch.unflatten(images.permute(0, 2, 3, 1), 2, (-1, patch)).flatten(3)
        weight = self.weight.permute(0, 3, 1, 2).flatten(1, 2)[..., None]
        return torch.conv2d(rows.permute(0, 3, 1, 2), weight, stride=(patch, 1))


def doubled(features: Tensor) -> Tensor:
    """Twice the width and height, by repeating each cell."""
    if not torch.compiler.is_exporting():
        larger: Tensor = interpolate(features, scale_factor=2)
        return larger
    # onnxruntime's INT8 Resize copies a byte at a time; gathering whole cells is far quicker.
    cells = features.permute(0, 2, 3, 1)
    for axis in 2, 1:
        cells = cells.index_select(axis, torch.arange(2 * cells.shape[axis]) // 2)
    return cells.permute(0, 3, 1, 2)


class Residual(nn.Module):
    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*(conv(channels, channels) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        refined: Tensor = features + self.body(features)
        return refined
