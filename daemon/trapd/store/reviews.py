"""The marks on each card's last photo, and the files that keep what people made of them."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from trapd.markup import Markup
from trapd.store.files import write_whole
from trapd.store.sql import Sql
from trapd.store.sqlite import as_time


class MarkedCard(NamedTuple):
    card: int
    capture: int
    time: datetime
    photo: str
    reviewed: bool


_MARKED = """
    SELECT cards.id, max(captures.id), time, photo, reviewed FROM cards
    JOIN captures ON card_id = cards.id AND photo = marked_photo WHERE memory IS NOT NULL
    GROUP BY cards.id ORDER BY last_used DESC LIMIT ?"""


def marked_cards(sql: Sql, most: int = 50) -> list[MarkedCard]:
    """The one in use first."""
    return [
        MarkedCard(card, capture, as_time(time), photo, bool(reviewed))
        for card, capture, time, photo, reviewed in sql.execute(_MARKED, [most])
    ]


def markup_of(sql: Sql, card: int) -> Markup:
    (text,) = sql.execute("SELECT markup FROM cards WHERE id = ?", [card]).fetchone()
    return Markup.from_json(text)


def classes_of(sql: Sql, card: int) -> list[str]:
    """Those of the model that last counted on it."""
    query = "SELECT value FROM cards, json_each(markup, '$.classes') WHERE cards.id = ?"
    return [name for (name,) in sql.execute(query, [card])]


def save_review(storage: Path, photo: str, review: Markup) -> None:
    """Beside the photos, so that it outlasts the database."""
    write_whole(_file(storage, photo), review.to_json().encode(), storage / "review.partial")


def review_of(storage: Path, photo: str) -> Markup | None:
    try:
        return Markup.from_json(_file(storage, photo).read_text())
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _file(storage: Path, photo: str) -> Path:
    return storage / "reviews" / f"{Path(photo).stem}.json"
