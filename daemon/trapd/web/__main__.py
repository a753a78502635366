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
from trapd.web.app import create_app, server_for

IDLE = 180  # s


def main(role: str, path: Path, door: socket.socket) -> None:
    farm = farm_of((load_hub_config if role == "hub" else load_config)(path))
    server, last_used = server_for(create_app(farm), door), time.monotonic()
    threading.Thread(target=server.run, daemon=True).start()
    while time.monotonic() - last_used < IDLE and not select([sys.stdin], [], [], 1)[0]:
        if server.active_channels:  # a browser's connection, or a long download
            last_used = time.monotonic()
    os._exit(0)


if __name__ == "__main__":
    log_to_stderr()
    main(sys.argv[1], Path(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])))
