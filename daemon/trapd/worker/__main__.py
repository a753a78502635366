"""Answers the parent's calls on the socket whose number it is given, until its input closes."""

import logging
import os
import signal
import sys
import threading
from multiprocessing.connection import Connection

from trapd.errors import TrapError
from trapd.logs import log_to_stderr
from trapd.memory import return_large_blocks
from trapdetect import TrapdetectError


def serve(line: Connection) -> None:
    from trapd.worker.bench import Bench

    bench = Bench(line.recv())
    while True:
        method, arguments, seconds = line.recv()
        signal.alarm(seconds + 10)  # ends a hang even if the parent has died meanwhile
        try:
            line.send(getattr(bench, method)(*arguments))
        except (TrapError, TrapdetectError) as error:
            line.send(error)
        except Exception as error:
            logging.exception("the worker failed")
            line.send(TrapError(f"{type(error).__name__}: {error}"))
        signal.alarm(0)
        del arguments


def end_with_the_parent() -> None:
    """At once, and without the camera's own tidying up, which can hang. The kernel frees it."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    # systemd signals every process of a unit, but the parent must first finish its capture.
    for stop in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    log_to_stderr()
    return_large_blocks()
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)
