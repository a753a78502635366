"""The parent's side: starts the worker when it is needed, and kills it when it is not, or hangs."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import TYPE_CHECKING, cast

from trapd.errors import DeviceError
from trapd.tally import Source
from trapd.worker.outfit import Outfit
from trapdetect import ImageError

if TYPE_CHECKING:
    from trapd.worker.bench import Bench

_SLOWEST_COUNT = 600  # s; the largest network on the smallest Pi
_DYING = 5  # s
_WORTH_WAITING = 10  # s; starting a worker takes a Pi Zero several
_FOR_ANOTHER_CALL = 2  # s
_REAL = Source.PICAMERA2, Source.USB


class Worker:
    def __init__(self, outfit: Outfit, camera_seconds: int, due_in: Callable[[], float]) -> None:
        """`due_in` gives the seconds until the next photo."""
        self._outfit, self._camera_seconds, self._due_in = outfit, camera_seconds, due_in
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._line: Connection | None = None
        self._timer: threading.Timer | None = None
        self.bench = cast("Bench", _Proxy(self._call))

    def close(self) -> None:
        with self._turn:
            self._cancel_timer()
            self._end()

    def _call(self, method: str, *arguments: object) -> object:
        seconds = self._camera_seconds if method in ("photograph", "climate") else _SLOWEST_COUNT
        is_hurried = self._due_in() <= _WORTH_WAITING
        # A camera and the detector take turns at a Pi Zero's memory, each in a process of its own.
        alone = method == "photograph" and self._outfit.camera.source in _REAL and not is_hurried
        with self._turn:
            self._cancel_timer()
            if alone:
                self._end()
            result = self._exchange(method, arguments, seconds)
            if alone or (isinstance(result, Exception) and not isinstance(result, ImageError)):
                self._end()  # whatever a camera has leaked goes with it
            else:
                linger = _FOR_ANOTHER_CALL + _WORTH_WAITING * is_hurried
                self._timer = threading.Timer(linger, self._rest)
                self._timer.start()
        if isinstance(result, Exception):
            raise result
        return result

    def _exchange(self, method: str, arguments: tuple[object, ...], seconds: int) -> object:
        try:
            line = self._running()
            line.send((method, arguments, seconds))
            if line.poll(seconds):
                return line.recv()
        except (EOFError, ConnectionError):
            assert self._process is not None
            status = self._process.wait()
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            return DeviceError(f"the worker died ({cause}) in `{method}`; is memory short?")
        return DeviceError(f"`{method}` hung for {seconds}s, and was killed; check the cables")

    def _running(self) -> Connection:
        if self._line and self._process and self._process.poll() is None:
            return self._line
        self._end()
        if self._process:
            raise DeviceError("the camera's driver is stuck in the kernel; reboot the trap")
        self._line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "trapd.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its threads spin, for nothing
            )
        self._line.send(self._outfit)
        return self._line

    def _rest(self) -> None:
        with self._turn:
            if self._timer is threading.current_thread():  # no call has come since it was set
                self._end()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _end(self) -> None:
        """A process that even a kill cannot end is remembered, so that no more pile up."""
        if self._line:
            self._line.close()
            self._line = None
        if self._process:
            self._process.kill()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_DYING)
                assert self._process.stdin is not None
                self._process.stdin.close()
                self._process = None


class _Proxy:
    def __init__(self, call: Callable[..., object]) -> None:
        self._call = call

    def __getattr__(self, method: str) -> Callable[..., object]:
        return partial(self._call, method)
