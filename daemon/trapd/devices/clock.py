"""The clock, and whether to believe it: most Pis forget the time when their power is cut."""

import ctypes
import time
from datetime import timedelta
from pathlib import Path

from trapd.days import EARLIEST, ClockReading, now
from trapd.devices import board

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_SET_BY_TIMESYNCD = Path("/run/systemd/timesync/synchronized")
_TIME_ERROR = 5  # adjtimex(2): not synchronised


def read_clock() -> ClockReading:
    """To the whole second, with the uptime at that second."""
    # In this order, so that a time from just before the clock was set is never trusted.
    synchronised, moment, running = is_synchronised(), now(), uptime()
    fraction = timedelta(microseconds=moment.microsecond)
    trusted = synchronised and moment >= EARLIEST
    boot = board.read(_BOOT_ID) or ""
    return ClockReading(moment - fraction, boot, running - fraction.total_seconds(), trusted)


def uptime() -> float:
    """Seconds since boot, which no setting of the clock changes."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def is_synchronised() -> bool:
    read_only = ctypes.create_string_buffer(512)  # a struct timex that changes nothing
    return _SET_BY_TIMESYNCD.exists() or 0 <= ctypes.CDLL(None).adjtimex(read_only) < _TIME_ERROR
