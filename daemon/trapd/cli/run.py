"""`trapctl run`."""

import signal
import threading

import typer

from trapd.cli.options import config_of
from trapd.logs import log_to_stderr


def run(context: typer.Context) -> None:
    """Run the trap until it is stopped: photograph, count, store and publish."""
    stop = threading.Event()
    for request in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        # From another thread, since the handler may interrupt this one inside the event's lock.
        signal.signal(request, lambda *_: threading.Thread(target=stop.set).start())
    config = config_of(context)
    log_to_stderr()

    from trapd.service.daemon import run_trap

    run_trap(config, stop)
