"""Gets a command's request to the trap's one writer, becoming it if no daemon runs."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from trapd.config import Config
from trapd.errors import BusyError
from trapd.service.control import Answerer, ask_daemon
from trapd.service.requests import Reply, Request
from trapd.store.database import Database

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
            try:
                database = held.enter_context(closing(Database(config.storage.dir)))
            except BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
            else:
                from trapd.service.trap import Trap  # brings the detector with it

                own = held.enter_context(closing(Trap(config, database))).answer
        return own(request, data)

    with ExitStack() as held:
        yield answer
