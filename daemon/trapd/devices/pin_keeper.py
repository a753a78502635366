"""The process that holds the GPIO pins, given as PIN:ACTIVE_HIGH. It obeys lines of "PIN STATE".

The kernel closes its input when the daemon dies, however that happens, and it then turns
everything off.
"""

import os
import signal
import sys
import tempfile
import warnings
from contextlib import ExitStack

DONE = "done"


def keep(wiring: list[str]) -> None:
    from gpiozero import OutputDevice

    with ExitStack() as on_the_way_out:
        devices = {}
        for pin, active_high in (wire.split(":") for wire in wiring):
            devices[pin] = OutputDevice(int(pin), active_high=active_high == "1")
            on_the_way_out.callback(devices[pin].off)
        for pin, state in map(str.split, sys.stdin):
            devices[pin].value = state == "1"
            print(DONE, flush=True)


def main() -> None:
    for stop in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(stop, lambda *_: sys.exit())
    warnings.simplefilter("ignore")  # gpiozero warns of each pin library that it does not find
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # lgpio writes to the working directory
        try:
            keep(sys.argv[1:])
        except Exception as error:  # each pin library has its own
            print(" ".join(str(error).split()), flush=True)


if __name__ == "__main__":
    main()
