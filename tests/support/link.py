"""A network link on loopback that can be cut, and that counts its bytes."""

import select
import socket
import threading
from contextlib import suppress

from scripts.loopback import HOST


class Link:
    def __init__(self, port):
        self.is_up, self.sent, self.received, self.attempts = True, 0, 0, 0
        self._far_port, self._server = port, socket.create_server((HOST, 0))
        self.url = f"mqtt://{HOST}:{self._server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._server.accept()
                self.attempts += 1
                threading.Thread(target=self._carry, args=[near], daemon=True).start()

    def _carry(self, near):
        with suppress(OSError), near, socket.create_connection((HOST, self._far_port)) as far:
            while self.is_up:
                for source in select.select([near, far], [], [], 0.2)[0]:
                    if not (data := source.recv(65536)) or not self.is_up:
                        return
                    (far if source is near else near).sendall(data)
                    self.sent += len(data) * (source is near)
                    self.received += len(data) * (source is far)
