"""What both papers take from YOLOv3: three heads, each with three anchors in every cell."""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn

from trapdetect.networks.anchor_loss import AnchorLoss, Slots
from trapdetect.networks.base import ClassRows, Network, Targets
from trapdetect.tiling import Tiling

_CELLS = 8, 16, 32  # px, for each head
_PER_CELL = 3


class Anchored(Network):
    """`forward` gives the finest map first; an anchor's channels are box, confidence, classes."""

    # Attention pools over the whole input, so every tile has the size of a training crop.
    tiling = Tiling(stride=32, tile=416, margin=32, fixed=True)
    crop = 416

    default_anchors: ClassVar[tuple[tuple[int, int], ...]]
    criterion: ClassVar[AnchorLoss]
    anchors: Tensor  # nine widths and heights in px, the smallest first

    def __init__(self, classes: int) -> None:
        super().__init__(classes)
        self.register_buffer("anchors", torch.tensor(self.default_anchors, dtype=torch.float32))

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        raw = _rows(maps)
        chances = raw[..., 4:].sigmoid()
        return _boxes(raw, self._slots(maps)), chances[..., :1] * chances[..., 1:]

    def loss(self, maps: list[Tensor], targets: Targets) -> Tensor:
        raw, slots = _rows(maps), self._slots(maps)
        return self.criterion(_boxes(raw, slots), raw[..., 4], raw[..., 5:], slots, targets)

    def class_layers(self) -> dict[str, ClassRows]:
        last = (name for name, layer in self.named_modules() if isinstance(layer, Prediction))
        return dict.fromkeys(last, ClassRows(groups=_PER_CELL, shared=5))

    def _slots(self, maps: list[Tensor]) -> Slots:
        heads = []
        for head, anchors, cell in zip(
            maps, torch.split(self.anchors, _PER_CELL), _CELLS, strict=True
        ):
            rows, columns = (torch.arange(n, device=head.device) * cell for n in head.shape[2:])
            y, x, anchor = torch.cartesian_prod(rows, columns, torch.arange(_PER_CELL).to(rows)).T
            heads.append(
                (torch.stack([x, y], 1), torch.full_like(x, cell)[:, None], anchors[anchor])
            )
        return Slots(*(torch.cat(column).float() for column in zip(*heads, strict=True)))


class Prediction(nn.Conv2d):
    """A head's last layer, which starts out as its anchors, with nearly no confidence."""

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__(inputs, _PER_CELL * (5 + classes), 1)
        with torch.no_grad():
            self.weight.view(_PER_CELL, -1, inputs)[:, :4] *= 0.1
            bias = self.get_parameter("bias").zero_().view(_PER_CELL, -1)
            bias[:, 4] = -5
            bias[:, 5:] = math.log(0.98 / (classes - 0.98))


def _rows(maps: list[Tensor]) -> Tensor:
    """Every head's predictions as (batch, slots, channels)."""
    channels = maps[0].shape[1] // _PER_CELL
    return torch.cat([m.permute(0, 2, 3, 1).reshape(len(m), -1, channels) for m in maps], dim=1)


def _boxes(raw: Tensor, slots: Slots) -> Tensor:
    """Equations 1 to 4 of the YOLOLite paper."""
    centre = raw[..., :2].sigmoid() * slots.cell + slots.corner
    half = raw[..., 2:4].clamp(max=4).exp() * (slots.anchor / 2)
    return torch.cat([centre - half, centre + half], dim=-1)
