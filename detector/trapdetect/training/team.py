"""The processes that train together: one, or those that torchrun started."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from trapdetect.errors import ModelError

T = TypeVar("T")

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    half: torch.dtype | None = None  # for mixed precision

    @property
    def leads(self) -> bool:
        """Only the leader reports and writes files."""
        return self.rank == 0

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.half, enabled=bool(self.half))

    def share(self, network: nn.Module) -> nn.Module:
        """The network with the leader's weights, and gradients that are averaged over the team."""
        return DistributedDataParallel(network) if self.size > 1 else network

    def leaders(self, value: T) -> T:
        """The leader's value, in every process."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def assemble() -> Iterator[Team]:
    device, half = torch.device("cpu"), None
    if torch.cuda.is_available():
        gpus = torch.cuda.device_count()
        if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > gpus:
            raise ModelError(f"each process needs a GPU of its own, and this machine has {gpus}")
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
        has_bfloat = torch.cuda.is_bf16_supported(including_emulation=False)
        half = torch.bfloat16 if has_bfloat else torch.float16  # the first cannot overflow
    else:
        half = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None
        _keep_freed_memory()
    if not distributed.is_torchelastic_launched():
        yield Team(device, half=half)
        return
    distributed.init_process_group()
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size(), half)
    finally:
        distributed.destroy_process_group()


def _keep_freed_memory() -> None:
    """Otherwise each large tensor is mapped and cleared anew, at up to a third of a step's time."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_MAX, 0)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
