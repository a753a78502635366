"""The pages that need the trap's own photos or its camera: reviewing and aiming."""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Self

from flask import Blueprint, Response, abort, render_template, request, send_file
from PIL import Image, ImageOps
from pydantic import BaseModel, Field, model_validator

from trapd.config.fields import Name, Share
from trapd.farm.lone import LoneTrap
from trapd.markup import Mark, Markup
from trapd.service import requests
from trapd.store import reviews
from trapd.web.asking import asked, farm

routes = Blueprint("own", __name__)

_SIDES = {"small": 1100, "large": 2600}  # px
_MOST_MARKS, _MOST_CLASSES = 25_000, 100
_Box = tuple[Share, Share, Share, Share]


class _SentMark(BaseModel):
    number: Annotated[int, Field(ge=0, le=2**53)]
    box: _Box
    name: Name | None
    model_said: Name | None = None
    score: Share = 0


class _SentReview(BaseModel):
    photo: Annotated[str, Field(max_length=200)]
    region: _Box
    classes: Annotated[list[Name], Field(min_length=1, max_length=_MOST_CLASSES)]
    marks: Annotated[list[_SentMark], Field(max_length=_MOST_MARKS)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for left, top, right, bottom in self.region, *(mark.box for mark in self.marks):
            if left >= right or top >= bottom:
                raise ValueError("a box has no area")
        if {mark.name for mark in self.marks} - {*self.classes, None}:
            raise ValueError("a mark's name is not among the classes")
        return self


@routes.get("/review")
def review() -> str:
    with _trap().reading() as sql:
        cards, wanted = reviews.marked_cards(sql), request.args.get("card", type=int)
        card = next((card for card in cards if wanted in (card.card, None)), None)
        markup = reviews.markup_of(sql, card.card) if card else None
    sheet = None
    if card and markup and (_trap().config.storage.dir / card.photo).exists():
        marks = [mark._asdict() for mark in markup.marks]
        sheet = vars(markup) | {"marks": marks, "photo": card.photo}
    return render_template(
        "review.html", trap=_trap().handle(None), cards=cards, card=card, sheet=sheet
    )


@routes.post("/review")
def save_review() -> dict[str, Any]:
    sent = asked(_SentReview)
    marks = [Mark(**vars(mark), ruled=True) for mark in sent.marks]
    markup = Markup(tuple(sent.classes), sent.region, marks)
    return {
        "change": _trap().ask(requests.Review(photo=sent.photo), markup.to_json().encode()).count
    }


@routes.get("/review/training-set.zip")
def training_set() -> Response:
    from trapd.farm.training_set import export_reviewed

    name = f"{_trap().name}-reviewed"
    _trap().config.storage.dir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=_trap().config.storage.dir) as scratch:  # /tmp is RAM
        export_reviewed(_trap(), Path(scratch, name))
        archive = Path(shutil.make_archive(f"{scratch}/set", "zip", scratch, name))
        return send_file(
            archive.open("rb"), as_attachment=True, download_name=f"{name}.zip", max_age=0
        )


@routes.get("/photos/<int(max=4294967296):capture>-<any(small, large):size>.jpg")
def photo(capture: int, size: str) -> Response:
    with _trap().reading() as sql:
        (name,) = sql.execute("SELECT photo FROM captures WHERE id = ?", [capture]).fetchone() or [
            None
        ]
    return _picture(_trap().config.storage.dir / (name or abort(404)), _SIDES[size])


@routes.get("/aim")
def aim() -> str:
    return render_template("aim.html", trap=_trap().handle(None), camera=_trap().config.camera)


@routes.post("/aim")
def take_test_photo() -> dict[str, Any]:
    return vars(_trap().ask(requests.TestPhoto()).inspection)


@routes.get("/aim/<any(whole, middle):part>.jpg")
def test_photo(part: str) -> Response:
    return _picture(
        _trap().config.storage.dir / requests.TEST_PHOTO, _SIDES["small"], part == "middle"
    )


def _trap() -> LoneTrap:
    trap = farm()
    assert isinstance(trap, LoneTrap)
    return trap


def _picture(path: Path, side: int, middle: bool = False) -> Response:
    """Upright, and no larger than `side`: shrunk, or else cut from the middle pixel for pixel."""
    if not path.is_file():
        abort(404, "That photo is no longer on the trap.")
    response = Response(mimetype="image/jpeg")
    response.set_etag(f"{path.name}-{path.stat().st_mtime_ns}")
    if response.make_conditional(request).status_code == 304:
        return response
    with Image.open(path) as stored:
        if middle:
            x, y, half = stored.width // 2, stored.height // 2, side // 4
            shown = stored.crop((x - half, y - half * 3 // 4, x + half, y + half * 3 // 4))
        else:
            stored.thumbnail((side, side), reducing_gap=1)
            shown = stored
        (ImageOps.exif_transpose(shown) or shown).convert("RGB").save(
            jpeg := io.BytesIO(), "JPEG", quality=85
        )
    response.set_data(jpeg.getvalue())
    return response
