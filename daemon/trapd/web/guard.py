"""Keeps out strangers, and other sites' pages in a user's browser."""

import hmac
import time
from collections import deque
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, TooManyRequests, Unauthorized

GUESSES, MINUTE = 10, 60

_REMEMBERED = 10_000  # wrong passwords
_PROXIED = "Forwarded", "X-Forwarded-For", "X-Real-IP"


class Guard:
    def __init__(self, password: str | None) -> None:
        self._password = password
        self._wrong: deque[tuple[float, str | None]] = deque(maxlen=_REMEMBERED)

    def check(self) -> None:
        if self._password:
            self._check_password(self._password)
        elif not _is_loopback(request.host) or any(name in request.headers for name in _PROXIED):
            # Any other name may be a stranger's, pointed here once its page had loaded.
            raise Forbidden("Without web.password, the dashboard answers only as localhost.")
        if request.method not in ("GET", "HEAD", "OPTIONS") and _is_from_another_site():
            raise Forbidden("That form was sent by another site, so nothing was changed.")

    def _check_password(self, password: str) -> None:
        caller, recently = request.remote_addr, time.monotonic() - MINUTE
        if sum(when > recently and who == caller for when, who in [*self._wrong]) >= GUESSES:
            raise TooManyRequests("Too many wrong passwords. Wait a minute.", retry_after=MINUTE)
        if given := request.authorization:
            if hmac.compare_digest(
                (given.password or given.token or "").encode(), password.encode()
            ):
                return
            self._wrong.append((time.monotonic(), caller))
        challenge = WWWAuthenticate("basic", {"realm": "Trapwatch", "charset": "UTF-8"})
        raise Unauthorized("Give any user name, and the dashboard's password.", None, challenge)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    return False


def _is_from_another_site() -> bool:
    """Browsers send one of these headers with every form and script; other programs, neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host
