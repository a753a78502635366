"""What an architecture costs, counted from the network itself."""

from dataclasses import dataclass

import torch
from torch.utils.flop_counter import FlopCounterMode

from trapdetect.choices import Architecture
from trapdetect.errors import ModelError
from trapdetect.networks import ARCHITECTURES


@dataclass(frozen=True)
class Cost:
    parameters: int
    gflops: float  # of the convolutions, with a multiply and an add as two
    outputs: list[tuple[int, int, int]]  # rows, columns and channels of each raw map


def cost_of(architecture: Architecture, classes: int, size: int) -> Cost:
    with torch.device("meta"):  # shapes only, so any size is counted at once
        network = ARCHITECTURES[architecture](classes).eval()
        if size % (stride := network.tiling.stride):
            raise ModelError(f"the size must be a multiple of {stride} px")
        with FlopCounterMode(display=False) as counter:
            maps = network(torch.zeros(1, 3, size, size))
    outputs = sorted((m.shape[2], m.shape[3], m.shape[1]) for m in maps)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Cost(parameters, round(counter.get_total_flops() / 1e9, 3), outputs)
