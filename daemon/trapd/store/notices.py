"""Alerts and previews wait here for their destination. Unlike summaries, they are not kept."""

from collections.abc import Iterable
from typing import NamedTuple

from trapd.store.sql import Sql

BROKER = "mqtt"
PEOPLE = "people"  # until a sender, which knows the Apprise URLs, has copied it for each


class Notice(NamedTuple):
    id: int
    topic: str
    payload: bytes
    retain: bool


def post(sql: Sql, destination: str, topic: str, payload: bytes, *, retain: bool = False) -> None:
    if retain:  # only the latest matters
        sql.execute("DELETE FROM notices WHERE destination = ? AND topic = ?", [destination, topic])
    sql.execute(
        "INSERT INTO notices (destination, topic, payload, retain) VALUES (?, ?, ?, ?)",
        [destination, topic, payload, retain],
    )


def waiting(sql: Sql, destination: str, most: int) -> list[Notice]:
    query = (
        "SELECT id, topic, payload, retain FROM notices WHERE destination = ? ORDER BY id LIMIT ?"
    )
    return [Notice(*row) for row in sql.execute(query, [destination, most])]


def destinations(sql: Sql) -> set[str]:
    return {name for (name,) in sql.execute("SELECT DISTINCT destination FROM notices")}


def done(sql: Sql, ids: Iterable[int]) -> None:
    sql.executemany("DELETE FROM notices WHERE id = ?", [(notice,) for notice in ids])


def hand_out(sql: Sql, destinations: Iterable[str]) -> None:
    sql.executemany(
        "INSERT INTO notices (destination, topic, payload, retain)"
        " SELECT ?, topic, payload, retain FROM notices WHERE destination = ? ORDER BY id",
        [(destination, PEOPLE) for destination in destinations],
    )
    abandon(sql, PEOPLE)


def abandon(sql: Sql, destination: str) -> None:
    sql.execute("DELETE FROM notices WHERE destination = ?", [destination])
