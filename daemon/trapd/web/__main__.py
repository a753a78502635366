"""Serves on the socket that the doorman hands over, until it is idle or its input closes."""

import os
import socket
import sys
import threading
import time
from pathlib import Path
from select import select

from trapd.config.loading import load_config, load_hub_config
from trapd.farm import farm_of
from trapd.logs import log_to_stderr
from trapd.web.app import create_app, serve

IDLE = 300  # s


def main(role: str, path: Path, door: socket.socket) -> None:
    app = create_app(farm_of((load_hub_config if role == "hub" else load_config)(path)))
    last_used = time.monotonic()

    @app.teardown_request
    def note_use(_: object) -> None:
        nonlocal last_used
        last_used = time.monotonic()

    threading.Thread(target=serve, args=(app, door), daemon=True).start()
    while (left := last_used + IDLE - time.monotonic()) > 0:
        if select([sys.stdin], [], [], min(left, 10))[0]:
            break
    os._exit(0)


if __name__ == "__main__":
    log_to_stderr()
    main(sys.argv[1], Path(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])))
