"""Tells systemd that the daemon is alive, but only while its work moves on."""

import logging
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

log = logging.getLogger(__name__)

LONGEST_STEP = 15 * 60  # s; the worker's own limits end every step sooner
GIVE_MORE_TIME = f"EXTEND_TIMEOUT_USEC={LONGEST_STEP * 10**6}"


class TimedLock:
    """A lock that can tell when its holder is stuck."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._since: float | None = None

    def __enter__(self) -> None:
        self._lock.acquire()
        self._since = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._since = None
        self._lock.release()

    @property
    def held_for(self) -> float | None:
        since = self._since
        return None if since is None else time.monotonic() - since


class Watchdog:
    def __init__(self, stalls: Callable[[], Iterable[str]]) -> None:
        self._stalls = stalls
        self._reported: list[str] = []
        self.interval = int(os.environ.get("WATCHDOG_USEC", 0)) / 3e6 or float("inf")

    def feed(self) -> None:
        stalls = list(self._stalls())
        if not stalls:
            notify("WATCHDOG=1")
        elif stalls != self._reported:
            log.error("%s; the watchdog is no longer fed", " and ".join(stalls))
        self._reported = stalls


def notify(state: str) -> None:
    """sd_notify(3). Without systemd it does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError):
            line.sendto(state.encode(), socket.MSG_DONTWAIT, re.sub("^@", "\0", address))
