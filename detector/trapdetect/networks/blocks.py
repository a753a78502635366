"""Layers that the architectures share."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

Activation = Callable[[], nn.Module]

_RELU = partial(nn.ReLU, inplace=True)


def conv(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    stride: int = 1,
    *,
    groups: int = 1,
    activation: Activation = _RELU,
) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return _activated(layer, activation)


def stem(outputs: int, patch: int) -> nn.Sequential:
    return _activated(_Patches(3, outputs, patch, patch, bias=False), _RELU)


def _activated(layer: nn.Conv2d, activation: Activation) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels, momentum=0.03), activation())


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
    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, features: Tensor) -> Tensor:
        refined: Tensor = features + self.body(features)
        return refined


def plus_input(body: nn.Module) -> Residual:
    """A residual block that starts close to doing nothing, so that a deep stack learns at once."""
    last = [m for m in body.children() if isinstance(m, nn.Sequential)][-1]
    nn.init.constant_(last.get_parameter("1.weight"), 0.2)
    return Residual(body)
