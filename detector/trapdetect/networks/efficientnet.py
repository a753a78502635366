"""EfficientNet-B2 (Tan and Le, 2019) without its classifier, laid out for timm's weights.

timm itself needs torchvision, whose build on PyPI does not load beside a CPU-only torch.
"""

from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from trapdetect.errors import ModelError
from trapdetect.networks.base import INPUT_SCALE, INPUT_ZERO
from trapdetect.networks.blocks import conv, plus_input

_STEM = 32
_STAGES = (  # channels, blocks, kernel, stride, expansion
    (16, 2, 3, 1, 1),
    (24, 3, 3, 2, 6),
    (48, 3, 5, 2, 6),
    (88, 4, 3, 2, 6),
    (120, 4, 5, 1, 6),
    (208, 5, 5, 2, 6),
    (352, 2, 3, 1, 6),
)
_TAPS = 2, 4, 6  # the last stages at strides 8, 16 and 32
_FROZEN_STAGES = 4
_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # RGB


class EfficientNetB2(nn.Module):
    channels = tuple(_STAGES[tap][0] for tap in _TAPS)

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(3, _STEM, stride=2, activation=nn.SiLU)
        self.stages = nn.ModuleList()
        inputs = _STEM
        for outputs, repeats, kernel, stride, expansion in _STAGES:
            blocks = [
                _mbconv(wide, narrow, kernel, 1 if index else stride, expansion)
                for index, (wide, narrow) in enumerate(pairwise([inputs] + [outputs] * repeats))
            ]
            self.stages.append(nn.Sequential(*blocks))
            inputs = outputs

    def forward(self, images: Tensor) -> list[Tensor]:
        features, tapped = self.stem(images), []
        for index, stage in enumerate(self.stages):
            features = stage(features)
            if index in _TAPS:
                tapped.append(features)
        return tapped

    def train(self, mode: bool = True) -> Self:
        """Batch norm keeps ImageNet's statistics.

        Some channels hardly vary on a card, and with those of a few crops they explode on the next.
        """
        return super().train(False)

    def early_layers(self) -> list[nn.Module]:
        return [self.stem, *self.stages[:_FROZEN_STAGES]]

    @torch.no_grad()
    def take_imagenet(self, weights: dict[str, Tensor]) -> None:
        """Load timm's `efficientnet_b2`, and turn its first layer from their RGB to our BGR."""
        try:
            self.load_state_dict({own: weights[_timm_name(own)] for own in self.state_dict()})
        except (KeyError, RuntimeError):
            raise ModelError("the backbone's weights are not timm's efficientnet_b2") from None
        kernel = self.stem.get_parameter("0.weight")
        mean, spread = torch.tensor([_IMAGENET_MEAN, _IMAGENET_SPREAD])[..., None, None]
        offset = (kernel * (INPUT_ZERO - mean) / spread).sum((1, 2, 3))
        self.stem.get_buffer("1.running_mean").sub_(offset)
        kernel.copy_((kernel / (spread * INPUT_SCALE)).flip(1))


class _SqueezeExcitation(nn.Module):
    def __init__(self, channels: int, waist: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, waist, 1)
        self.conv_expand = nn.Conv2d(waist, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        summary = nn.functional.silu(self.conv_reduce(features.mean((2, 3), keepdim=True)))
        weighted: Tensor = features * self.conv_expand(summary).sigmoid()
        return weighted


def _mbconv(inputs: int, outputs: int, kernel: int, stride: int, expansion: int) -> nn.Module:
    wide = inputs * expansion
    body = nn.Sequential(
        conv(inputs, wide, 1, activation=nn.SiLU) if expansion > 1 else nn.Identity(),
        conv(wide, wide, kernel, stride, groups=wide, activation=nn.SiLU),
        _SqueezeExcitation(wide, inputs // 4),
        conv(wide, outputs, 1, activation=nn.Identity),
    )
    return plus_input(body) if inputs == outputs and stride == 1 else body


def _timm_name(own: str) -> str:
    match own.replace("body.", "").split("."):
        case ["stem", layer, value]:
            return f"{('conv_stem', 'bn1')[int(layer)]}.{value}"
        case ["stages", stage, block, "2", layer, value]:
            return f"blocks.{stage}.{block}.se.{layer}.{value}"
        case [_, stage, block, part, layer, value]:
            names = _TIMM_FIRST_STAGE if stage == "0" else _TIMM_LATER_STAGES
            return f"blocks.{stage}.{block}.{names[part][int(layer)]}.{value}"
    raise KeyError(own)


_TIMM_FIRST_STAGE = {"1": ("conv_dw", "bn1"), "3": ("conv_pw", "bn2")}
_TIMM_LATER_STAGES = {"0": ("conv_pw", "bn1"), "1": ("conv_dw", "bn2"), "3": ("conv_pwl", "bn3")}
