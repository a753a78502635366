"""Puts the dashboard together."""

import logging
import socket
from datetime import date, datetime
from typing import Any

from flask import Flask, Response, render_template, request
from flask.json.provider import DefaultJSONProvider
from flask.typing import ResponseReturnValue
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from trapd.days import in_utc
from trapd.errors import StoreError, TrapError
from trapd.farm.base import Farm, UnknownTrapError
from trapd.farm.lone import LoneTrap
from trapd.web import api, filters, on_the_trap, pages
from trapd.web.guard import Guard
from trapdetect import TrapdetectError

MAX_REQUEST = 4_000_000  # bytes; a review of the most insects that a photo can have

_STATUSES: dict[type, int] = {UnknownTrapError: 404, StoreError: 503, OSError: 507}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class _Json(DefaultJSONProvider):
    sort_keys = False

    @staticmethod
    def default(value: Any) -> Any:
        if isinstance(value, datetime):
            return in_utc(value)
        return value.isoformat() if isinstance(value, date) else DefaultJSONProvider.default(value)


def create_app(farm: Farm) -> Flask:
    app = Flask(__name__)
    app.json = _Json(app)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST, SEND_FILE_MAX_AGE_DEFAULT=600)
    app.extensions["farm"] = farm
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(filters.ALL)
    app.jinja_env.globals.update(farm=farm, on_the_trap=isinstance(farm, LoneTrap))
    app.before_request(Guard(farm.site.web.required_password()).check)
    app.after_request(_with_headers)
    for error in HTTPException, TrapError, TrapdetectError, OSError:
        app.register_error_handler(error, _explain)
    app.register_blueprint(pages.routes)
    app.register_blueprint(api.routes)
    if isinstance(farm, LoneTrap):
        app.register_blueprint(on_the_trap.routes)
    return app


def server_for(app: Flask, door: socket.socket) -> Any:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever one waits
    return create_server(
        app,
        sockets=[door],
        ident="Trapwatch",
        max_request_body_size=MAX_REQUEST,
        clear_untrusted_proxy_headers=False,  # the guard looks for them
    )


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-cache, private")
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    headers = {}
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description
        headers = {k: v for k, v in error.get_headers() if k != "Content-Type"}
    else:
        status = _STATUSES.get(type(error), 400)
        message = str(error)
    if request.path.startswith("/api/") or request.is_json:
        return {"error": message}, status, headers
    return render_template("error.html", message=message, status=status), status, headers
