"""Messages that could not be stored, each with the reason."""

from datetime import datetime
from typing import NamedTuple

from trapd.hub.vetting import Arrival
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text, as_time
from trapd.text import printable

KEPT = 1000
_KEPT_BYTES = 16_000  # of each


class SetAside(NamedTuple):
    time: datetime
    topic: str
    reason: str
    size: int
    payload: str


def add(sql: Sql, unfit: list[tuple[Arrival, str]], moment: datetime) -> None:
    for (topic, payload, retained), reason in unfit[-KEPT:]:
        row = printable(topic[:200]), printable(reason[:300]), len(payload), payload[:_KEPT_BYTES]
        same = "SELECT 1 FROM set_aside WHERE topic = ? AND reason = ? AND size = ? AND payload = ?"
        if not (retained and sql.execute(same, row).fetchone()):
            sql.execute(
                "INSERT INTO set_aside (topic, reason, size, payload, time) VALUES (?, ?, ?, ?, ?)",
                (*row, as_text(moment)),
            )
    if unfit:
        sql.execute("DELETE FROM set_aside WHERE id <= (SELECT max(id) FROM set_aside) - ?", [KEPT])


def latest(sql: Sql, most: int = KEPT) -> list[SetAside]:
    query = "SELECT time, topic, reason, size, payload FROM set_aside ORDER BY id DESC LIMIT ?"
    return [
        SetAside(as_time(time), topic, reason, size, bytes(payload).decode(errors="replace"))
        for time, topic, reason, size, payload in sql.execute(query, [most])
    ]


def count_since(sql: Sql, start: datetime) -> int:
    query = "SELECT count(*) FROM set_aside WHERE time >= ?"
    return int(sql.execute(query, [as_text(start)]).fetchone()[0])
