"""The pages that a trap and a hub both have."""

import math
from collections import Counter
from datetime import timedelta

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from trapd.advice.findings import lure_due
from trapd.advice.pests import outlooks
from trapd.agronomy import table
from trapd.agronomy.logbook import Deed
from trapd.agronomy.periods import By
from trapd.farm.lone import LoneTrap
from trapd.farm.many import HubFarm
from trapd.farm.view import TrapView
from trapd.hub import roster
from trapd.store import alerts, reviews
from trapd.web.asking import NewEntry, Span, asked, farm
from trapd.web.charts import charts

routes = Blueprint("pages", __name__)

_ON_A_PAGE = 48
_SPANS = {14: "2 weeks", 60: "2 months", 365: "Season"}


@routes.get("/")
def front() -> ResponseReturnValue:
    hub = farm()
    if not isinstance(hub, HubFarm):
        return redirect(url_for("pages.trap", name=hub.name))
    everyone, wanted = hub.views(), request.args.get("q", "").strip()
    found = [view for view in everyone if _matches(view, wanted.casefold().split())]
    pages = max(1, math.ceil(len(found) / _ON_A_PAGE))
    page = min(max(request.args.get("page", 1, int), 1), pages)
    week = sum((Counter(view.glance.week) for view in found), Counter[str]())
    return render_template(
        "farm.html",
        found=found,
        shown=found[(page - 1) * _ON_A_PAGE :][:_ON_A_PAGE],
        wanted=wanted,
        page=page,
        pages=pages,
        week=[pair for pair in week.most_common() if not pair[0].endswith("insect")][:3],
        problems=hub.problems(everyone),
    )


@routes.get("/traps/<name>")
def trap(name: str) -> str:
    (view,) = farm().views(farm().handle(name))
    days = request.args.get("days", 60, int)
    days = days if days in _SPANS else 60
    situation = farm().situation(view, reach=timedelta(days))
    with farm().reading() as sql:
        history = [alert for alert in alerts.latest(sql, view.trap.key, 12) if alert.cleared]
        latest = (
            next(iter(reviews.marked_cards(sql, 1)), None) if isinstance(farm(), LoneTrap) else None
        )
        markup = reviews.markup_of(sql, latest.card) if latest else None
        has_preview = isinstance(farm(), HubFarm) and roster.preview_of(sql, name) is not None
    return render_template(
        "trap.html",
        view=view,
        situation=situation,
        charts=charts(situation, days),
        spans=_SPANS,
        days=days,
        outlooks=outlooks(situation),
        lure_due=lure_due(situation),
        deeds=list(Deed),
        history=history,
        latest=latest,
        markup=markup,
        has_preview=has_preview,
    )


@routes.get("/traps/<name>/preview.jpg")
def preview(name: str) -> Response:
    key = farm().handle(name).key
    with farm().reading() as sql:
        picture = roster.preview_of(sql, key) if isinstance(farm(), HubFarm) else None
    response = Response(picture or abort(404), mimetype="image/jpeg")
    response.add_etag()
    response.make_conditional(request)
    return response


@routes.get("/traps/<name>/catch.csv")
def spreadsheet(name: str) -> Response:
    own, span = farm().handle(name), asked(Span)
    photos = farm().photos(own, By.usual_for(own.kind), span.since, span.until)
    text = table.as_csv([table.COLUMNS, *table.lines(own.id, photos, own.zone)])
    saving = {"Content-Disposition": f'attachment; filename="{own.id}.csv"'}
    return Response(text, mimetype="text/csv", headers=saving)


@routes.post("/traps/<name>/log")
def add_to_log(name: str) -> ResponseReturnValue:
    asked(NewEntry).add_to(farm().handle(name))
    return redirect(url_for("pages.trap", name=name, _anchor="log"), 303)


@routes.post("/traps/<name>/log/<entry>/remove")
def remove_from_log(name: str, entry: str) -> ResponseReturnValue:
    farm().remove_from_log(farm().handle(name), entry)
    return redirect(url_for("pages.trap", name=name, _anchor="log"), 303)


def _matches(view: TrapView, words: list[str]) -> bool:
    status = view.status
    text = " ".join(filter(None, (status.trap, status.crop, status.block, status.lure))).casefold()
    return all(word in text for word in words)
