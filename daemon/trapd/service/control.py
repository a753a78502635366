"""The Unix socket through which commands reach a running daemon.

A request is a line of JSON, a line with a number, and that many bytes; a reply, a line of JSON.
"""

import json
import logging
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from trapd.errors import TrapError
from trapd.service.requests import AskPulse, Pulse, Reply, Request
from trapdetect.files import MAX_FILE_BYTES

log = logging.getLogger(__name__)

Answerer = Callable[[Request, bytes], Reply]

_NAME = "control.sock"
_MAX_LINE = 65_536


@contextmanager
def serving(folder: Path, answer: Answerer) -> Iterator[None]:
    """For the holder of the writer's lock only. Whoever may write in `folder` may connect."""
    requests: TypeAdapter[Request] = TypeAdapter(Request)

    class Handler(socketserver.StreamRequestHandler):
        timeout = 30

        def handle(self) -> None:
            try:
                request = requests.validate_json(self.rfile.readline(_MAX_LINE))
                size = int(self.rfile.readline(20))
                if not 0 <= size <= MAX_FILE_BYTES or len(data := self.rfile.read(size)) < size:
                    raise ValueError("the attachment is too large, or cut short")
            except ValueError:
                reply = Reply(error="the daemon did not understand; restart it after an upgrade")
            else:
                reply = answer(request, data)
            self.wfile.write(reply.model_dump_json().encode() + b"\n")

    class Server(socketserver.ThreadingUnixStreamServer):
        def handle_error(self, *_: object) -> None:
            log.warning("a command was not answered", exc_info=True)

    (folder / _NAME).unlink(missing_ok=True)
    with _short_address(folder) as address, Server(address, Handler) as server:
        threading.Thread(target=server.serve_forever, name="control", daemon=True).start()
        try:
            yield
        finally:
            (folder / _NAME).unlink(missing_ok=True)
            server.shutdown()


def ask_pulse(folder: Path) -> Pulse | None:
    """Reads only that part of the reply, which spares `status` building a summary's schema."""
    reply = _exchange(folder, AskPulse(), b"", timeout=5)
    return Pulse.model_validate(json.loads(reply)["pulse"]) if reply else None


def ask_daemon(
    folder: Path, request: Request, data: bytes = b"", timeout: float = 300
) -> Reply | None:
    """Its reply, or None if no daemon is running."""
    reply = _exchange(folder, request, data, timeout)
    return Reply.model_validate_json(reply) if reply else None


def _exchange(folder: Path, request: Request, data: bytes, timeout: float) -> bytes | None:
    try:
        with _short_address(folder) as address, socket.socket(socket.AF_UNIX) as line:
            line.settimeout(timeout)
            line.connect(address)
            line.sendall(f"{request.model_dump_json()}\n{len(data)}\n".encode() + data)
            with line.makefile("rb") as replies:
                reply = replies.readline()
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        return None
    except PermissionError:
        raise TrapError(f"no access to the daemon in {folder}; join the folder's group") from None
    except OSError as error:
        raise TrapError(f"the daemon does not answer: {error}") from None
    if not reply:
        raise TrapError("the daemon gave no answer; see its log")
    return reply


@contextmanager
def _short_address(folder: Path) -> Iterator[str]:
    """A socket's path may have only 107 bytes, and a storage folder's may be longer."""
    handle = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{handle}/{_NAME}"
    finally:
        os.close(handle)
