"""Gives captures the times that their trap has since repaired, in whatever order the news comes."""

from collections.abc import Mapping

from trapd.hub.store import SEQS
from trapd.mqtt.messages import Summary
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text

Move = tuple[str, str | None]  # the true time, and `watched_from`
# A long repair comes as several corrections of one time: the first's id, and moves by old time.
Repairs = dict[str, tuple[int, dict[str, Move]]]


def apply(sql: Sql, fresh: Mapping[int, Summary]) -> None:
    """After `fresh` have been inserted under these ids."""
    sql.executemany(
        "INSERT INTO retimes (capture_id, was, time, watched_from) VALUES (?, ?, ?, ?)",
        [
            (key, as_text(m.was), as_text(m.time), m.watched_from and as_text(m.watched_from))
            for key, summary in fresh.items()
            for m in summary.retimed
        ],
    )
    touched = (k for k, s in fresh.items() if s.retimed or s.reviewed or s.clock_trusted is False)
    earliest = dict(divmod(key, SEQS) for key in sorted(touched, reverse=True))
    for stream, since in earliest.items():
        later = "SELECT 1 FROM retimes WHERE capture_id >= ? AND capture_id < ? LIMIT 1"
        if sql.execute(later, [stream * SEQS + since, (stream + 1) * SEQS]).fetchone():
            _retime(sql, [stream * SEQS, (stream + 1) * SEQS])


def _retime(sql: Sql, span: list[int]) -> None:
    """Always from the times as they were told, so that doing it twice changes nothing."""
    repairs: Repairs = {}
    within = "capture_id >= ? AND capture_id < ?"
    query = (
        "SELECT id, captures.time, was, retimes.time, retimes.watched_from"
        f" FROM retimes JOIN captures ON id = capture_id WHERE {within} ORDER BY id"
    )
    for correction, made, was, time, watched_from in sql.execute(query, span):
        repairs.setdefault(made, (correction, {}))[1][was] = time, watched_from

    query = "SELECT id, told_time FROM captures WHERE id >= ? AND id < ? AND told_time IS NOT NULL"
    sql.executemany(
        "UPDATE captures SET time = ?, watched_from = ? WHERE id = ?",
        [
            (*to, key)
            for key, told in [*sql.execute(query, span)]
            if (to := _move(key, told, repairs))
        ],
    )
    query = f"SELECT DISTINCT capture_id, told_time FROM adjustments WHERE {within}"
    sql.executemany(
        "UPDATE adjustments SET time = ? WHERE capture_id = ? AND told_time = ?",
        [
            (to[0], key, told)
            for key, told in [*sql.execute(query, span)]
            if (to := _move(key, told, repairs))
        ],
    )


def _move(key: int, told: str, repairs: Repairs) -> Move | None:
    move = None
    for correction, moves in repairs.values():
        if correction > key:
            move = moves.get(move[0] if move else told, move)
    return move
