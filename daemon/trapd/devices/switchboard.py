"""Lamps and the tray's output, held by a small process that outlives the daemon's death."""

import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from trapd.config.sections import OutputSection
from trapd.devices import pin_keeper
from trapd.errors import DeviceError


class Switchboard:
    """The first switch turns all else off, and all goes off when this process ends or is killed."""

    def __init__(self, outputs: Sequence[OutputSection]) -> None:
        self._wiring = [f"{output.pin}:{int(output.active_high)}" for output in outputs]
        self._keeper: subprocess.Popen[str] | None = None
        self._turn = threading.Lock()

    def switch(self, output: OutputSection, *, on: bool) -> None:
        with self._turn:
            keeper = self._running_keeper()
            assert keeper.stdin is not None
            assert keeper.stdout is not None
            with suppress(BrokenPipeError):  # its last words say why
                print(output.pin, int(on), file=keeper.stdin, flush=True)
            if (answer := keeper.stdout.readline().strip()) != pin_keeper.DONE:
                self._dismiss()
                raise DeviceError(
                    f"cannot drive GPIO {output.pin}: {answer or 'its keeper has stopped'}; "
                    "check that lgpio is installed and that this user is in the group gpio"
                )

    @contextmanager
    def held_on(self, output: OutputSection) -> Iterator[None]:
        self.switch(output, on=True)
        try:
            yield
        finally:
            self.switch(output, on=False)

    def close(self) -> None:
        with self._turn:
            self._dismiss()

    def _running_keeper(self) -> subprocess.Popen[str]:
        if self._keeper and self._keeper.poll() is not None:
            self._dismiss()
        if self._keeper is None:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", pin_keeper.__file__, *self._wiring],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,  # a kill aimed at the daemon's process group misses it
            )
        return self._keeper

    def _dismiss(self) -> None:
        if self._keeper:
            self._keeper.communicate()
            self._keeper = None
