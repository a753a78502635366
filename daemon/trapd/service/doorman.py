"""Holds the dashboard's port, and starts its process only when somebody calls."""

import logging
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from trapd.config.sections import Site, WebSection
from trapd.errors import TrapError

log = logging.getLogger(__name__)

Role = Literal["trap", "hub"]

_PORTS = {"trap": 8750, "hub": 8751}
_PAUSE = 2  # s


def listen(settings: WebSection, role: Role) -> socket.socket:
    settings.required_password()
    family = socket.AF_INET6 if settings.host.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(settings.host), _port(settings, role)), family=family)
    except OSError as error:
        raise TrapError(
            f"the dashboard cannot use {url_of(settings, role)}: {error.strerror}; set web.port"
        ) from None


def url_of(settings: WebSection, role: Role) -> str:
    host = f"[{settings.host}]" if settings.host.version == 6 else settings.host
    return f"http://{host}:{_port(settings, role)}"


@contextmanager
def dashboard_on_demand(site: Site, role: Role) -> Iterator[None]:
    """A port that is taken stops nothing else, and is tried again."""
    if not site.web.enabled:
        yield
        return
    site.web.required_password()
    stopped, stop = socket.socketpair()
    thread = threading.Thread(target=_keep_door, args=(site, role, stopped), name="doorman")
    with stopped:
        thread.start()
        try:
            yield
        finally:
            stop.close()
            thread.join()


def _port(settings: WebSection, role: Role) -> int:
    return settings.port or _PORTS[role]


def _keep_door(site: Site, role: Role, stopped: socket.socket) -> None:
    has_complained = False
    while True:
        try:
            with listen(site.web, role) as door:
                log.info("the dashboard is at %s", url_of(site.web, role))
                while stopped not in select.select([door, stopped], [], [])[0]:
                    _serve(site, role, door, stopped)
        except (TrapError, OSError) as error:
            if not has_complained:
                log.warning("%s", error)
            has_complained = True
        if select.select([stopped], [], [], 5 * _PAUSE)[0]:
            return


def _serve(site: Site, role: Role, door: socket.socket, stopped: socket.socket) -> None:
    """Until the process has been idle for long enough to end. It also ends when its input does."""
    command = [sys.executable, "-P", "-m", "trapd.web", role, str(site.path), str(door.fileno())]
    pipes = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipes, stdout=pipes, pass_fds=[door.fileno()]) as server:
        assert server.stdout is not None  # it closes when the process ends
        select.select([server.stdout.fileno(), stopped.fileno()], [], [])
        with suppress(subprocess.TimeoutExpired):
            server.wait(0.2)
        server.kill()
    if server.returncode:  # turn the caller away, or it would be started over and over
        door.setblocking(False)
        with suppress(OSError):
            while True:
                door.accept()[0].close()
        select.select([stopped], [], [], _PAUSE)
