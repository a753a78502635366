"""The JSON API and the metrics. docs/api.md is their manual."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue

from trapd.advice.pests import outlooks
from trapd.store import alerts
from trapd.web import metrics
from trapd.web.asking import NewEntry, Span, asked, farm

routes = Blueprint("api", __name__)

_MOST_ALERTS = 1000


@routes.get("/api/traps")
def traps() -> dict[str, Any]:
    return {"traps": [view.as_dict() for view in farm().views()]}


@routes.get("/api/traps/<name>")
def trap(name: str) -> dict[str, Any]:
    (view,) = farm().views(farm().handle(name))
    return view.as_dict() | {"pests": [asdict(o) for o in outlooks(farm().situation(view))]}


@routes.get("/api/traps/<name>/counts")
def counts(name: str) -> dict[str, Any]:
    span = asked(Span)
    return farm().report(farm().handle(name), span.by, span.since, span.until).as_dict()


@routes.get("/api/traps/<name>/alerts")
def alert_history(name: str) -> dict[str, Any]:
    key = farm().handle(name).key
    with farm().reading() as sql:
        return {"alerts": alerts.latest(sql, key, _MOST_ALERTS)}


@routes.get("/api/traps/<name>/log")
def log(name: str) -> dict[str, Any]:
    return {"log": farm().log(farm().handle(name))}


@routes.post("/api/traps/<name>/log")
def add_to_log(name: str) -> ResponseReturnValue:
    return asdict(asked(NewEntry).add_to(farm().handle(name))), 201


@routes.delete("/api/traps/<name>/log/<entry>")
def remove_from_log(name: str, entry: str) -> ResponseReturnValue:
    farm().remove_from_log(farm().handle(name), entry)
    return "", 204


@routes.get("/metrics")
def prometheus() -> Response:
    return Response(metrics.exposition(farm().views()), content_type=metrics.CONTENT_TYPE)
