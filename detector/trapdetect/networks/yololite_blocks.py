"""The blocks of YOLOLite-CSG: sections 2.4 and 2.5 of its paper."""

import torch
from torch import Tensor, nn

from trapdetect.networks.blocks import conv, plus_input

_REDUCTION = 4
_GROUPS = 4
_ATTENTION_REDUCTION = 16


def leaky(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return conv(inputs, outputs, kernel, stride, activation=_leaky_relu)


def bottleneck(inputs: int, outputs: int, attention: bool) -> nn.Module:
    layers = [leaky(inputs, outputs // 2, 1), leaky(outputs // 2, outputs)]
    body = nn.Sequential(*layers, CoordinateAttention(outputs) if attention else nn.Identity())
    return plus_input(body) if inputs == outputs else body


def light_sandglass(inputs: int, outputs: int, attention: bool) -> nn.Module:
    waist = outputs // _REDUCTION
    body = nn.Sequential(
        conv(inputs, inputs, groups=inputs, activation=nn.Hardswish),
        CoordinateAttention(inputs) if attention else nn.Identity(),
        conv(inputs, waist, 1, groups=_GROUPS, activation=nn.Identity),
        ChannelShuffle(),
        conv(waist, outputs, 1, groups=_GROUPS, activation=nn.Hardswish),
        conv(outputs, outputs, groups=outputs, activation=nn.Identity),
    )
    return plus_input(body) if inputs == outputs else body


class ChannelShuffle(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        grouped = torch.unflatten(features.permute(0, 2, 3, 1), 3, (_GROUPS, -1))
        return grouped.transpose(3, 4).flatten(3).permute(0, 3, 1, 2)


class CoordinateAttention(nn.Module):
    """Equations 8 to 13: each channel is weighted by its row and by its column."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        waist = max(8, channels // _ATTENTION_REDUCTION)
        self.squeeze = conv(channels, waist, 1, activation=nn.Hardswish)
        self.by_row = nn.Sequential(nn.Conv2d(waist, channels, 1), nn.Sigmoid())
        self.by_column = nn.Sequential(nn.Conv2d(waist, channels, 1), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        rows = features.mean(3, keepdim=True)
        columns = features.mean(2, keepdim=True).transpose(2, 3)
        both = self.squeeze(torch.cat([rows, columns], dim=2))
        rows, columns = both.split(features.shape[2:], dim=2)
        weighted: Tensor = features * self.by_row(rows) * self.by_column(columns).transpose(2, 3)
        return weighted


def _leaky_relu() -> nn.Module:
    return nn.LeakyReLU(0.1, inplace=True)
