"""Gets a command's request to the trap's one writer, becoming it if no daemon runs."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from trapd.config import Config
from trapd.errors import BusyError
from trapd.service.control import Answerer, ask_daemon
from trapd.service.requests import Reply, Request

_PATIENCE = 10  # s for a daemon that is starting or stopping, or for another command


@contextmanager
def writer(config: Config) -> Iterator[Answerer]:
    own: Answerer | None = None

    def answer(request: Request, data: bytes) -> Reply:
        nonlocal own
        deadline = time.monotonic() + _PATIENCE
        while own is None:
            if reply := ask_daemon(config.storage.dir, request, data):
                return reply
            from trapd.service.opening import open_trap  # slow, and needless beside a daemon

            try:
                opened = held.enter_context(open_trap(config))
            except BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
            else:
                own = opened.trap.answer
                held.callback(opened.advise, config)
        return own(request, data)

    with ExitStack() as held:
        yield answer
