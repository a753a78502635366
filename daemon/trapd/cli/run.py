"""`trapctl run`."""

import signal
import threading
from contextlib import closing

import typer

from trapd.cli.logs import log_to_stderr
from trapd.cli.options import config_of


def run(context: typer.Context) -> None:
    """Run the trap until it is stopped: photograph, count, store and publish."""
    stop = threading.Event()
    for request in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        # From another thread, since the handler may interrupt this one inside the event's lock.
        signal.signal(request, lambda *_: threading.Thread(target=stop.set).start())
    config = config_of(context)
    log_to_stderr()

    from trapd.service.daemon import Daemon
    from trapd.service.trap import Trap
    from trapd.store.database import Database

    with closing(Database(config.storage.dir)) as database, closing(Trap(config, database)) as trap:
        Daemon(config, database, trap).run(stop)
