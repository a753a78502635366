"""How well boxes agree, row by row. DIoU and CIoU are from Zheng et al., 2020."""

import math

from torch import Tensor


def iou(a: Tensor, b: Tensor) -> Tensor:
    low, high = a[..., :2].maximum(b[..., :2]), a[..., 2:].minimum(b[..., 2:])
    shared = (high - low).clamp(min=0).prod(-1)
    return shared / (sides(a).prod(-1) + sides(b).prod(-1) - shared)


def distance_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU, less a penalty for centres that lie apart."""
    around = a[..., 2:].maximum(b[..., 2:]) - a[..., :2].minimum(b[..., :2])
    return iou(a, b) - (centres(a) - centres(b)).square().sum(-1) / around.square().sum(-1)


def complete_iou(a: Tensor, b: Tensor) -> Tensor:
    """DIoU, less a penalty for another shape."""
    unlike = ((_slope(a) - _slope(b)) * (2 / math.pi)).square()
    weight = (unlike / (1 + 1e-7 - iou(a, b) + unlike)).detach()
    return distance_iou(a, b) - weight * unlike


def centres(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def _slope(boxes: Tensor) -> Tensor:
    width, height = sides(boxes).unbind(-1)
    return width.atan2(height)
