"""`trapctl run` and `web`."""

import signal
import threading

import typer

from trapd.cli.options import config_of, farm_in
from trapd.logs import log_to_stderr


def run(context: typer.Context) -> None:
    """Run the trap until it is stopped: photograph, count, store and publish."""
    stop, config = until_stopped(), config_of(context)

    from trapd.service.daemon import run_trap

    run_trap(config, stop)


def web(context: typer.Context) -> None:
    """Serve the dashboard on its own. A running trap or hub already does."""
    from trapd.farm.lone import LoneTrap
    from trapd.service.doorman import Role, listen, url_of
    from trapd.web.app import create_app, server_for

    farm = farm_in(context)
    role: Role = "trap" if isinstance(farm, LoneTrap) else "hub"
    with listen(farm.site.web, role) as door:
        print(f"The dashboard is at {url_of(farm.site.web, role)}", flush=True)
        log_to_stderr()
        server_for(create_app(farm), door).run()


def until_stopped() -> threading.Event:
    """Begins a service: it logs, and a signal sets this event."""
    stop = threading.Event()
    for request in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        # From another thread, since the handler may interrupt this one inside the event's lock.
        signal.signal(request, lambda *_: threading.Thread(target=stop.set).start())
    log_to_stderr()
    return stop
