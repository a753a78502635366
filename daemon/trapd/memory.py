"""Keeps a photo's worth of memory from staying with the process after the photo has gone."""

import ctypes
import platform

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h


def return_large_blocks() -> None:
    """Left to itself, glibc raises this threshold to the size of the largest block ever freed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 128 * 1024)
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # or each thread keeps a heap of its own
