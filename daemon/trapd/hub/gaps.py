"""Finds the summaries that never came, and decides when to ask their traps for them."""

from datetime import datetime, timedelta

from trapd.hub.store import SEQS
from trapd.mqtt.messages import ReplayRequest
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text, as_time

_GRACE = timedelta(seconds=3)  # they may be on their way, or with another worker
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=6)
_HOPEFUL_ASKS = 8  # about twenty minutes' worth
_MOST_RANGES = 100  # in one round for one stream; a trap charges each request to its allowance


def due_requests(sql: Sql, now: datetime) -> list[tuple[str, ReplayRequest]]:
    """With the trap to send each to. Asking waits while a gap is closing, and backs off if not."""
    requests, updates = [], []
    for stream, trap, name, last, missing, missed, asks, ask_at in [
        *sql.execute(
            "SELECT id, trap, name, last, last - held, missed, asks, ask_at FROM streams"
            " WHERE held < last OR missed > 0"
        )
    ]:
        due = as_time(ask_at) if ask_at else now + _GRACE
        if missing != missed:
            asks, due = 0, now + _GRACE if missing < missed else min(due, now + _GRACE)
        elif due <= now or due > now + _LONGEST_PAUSE:  # or the clock has been set back
            wanted = _ranges(sql, stream, last)
            requests += [(trap, ReplayRequest(stream=name, first=a, last=b)) for a, b in wanted]
            asks, due = asks + 1, now + min(_FIRST_PAUSE * 2 ** min(asks, 20), _LONGEST_PAUSE)
        else:
            continue
        updates.append((missing, asks, as_text(due) if missing else None, stream))
    sql.executemany("UPDATE streams SET missed = ?, asks = ?, ask_at = ? WHERE id = ?", updates)
    return requests


def missing(sql: Sql) -> dict[str, int]:
    """How many summaries, for each trap that lacks any."""
    query = "SELECT trap, sum(last - held) FROM streams WHERE held < last GROUP BY trap"
    return {trap: int(count) for trap, count in sql.execute(query)}


def awaits_some(sql: Sql, trap: str) -> bool:
    query = "SELECT 1 FROM streams WHERE trap = ? AND held < last AND asks < ?"
    return sql.execute(query, [trap, _HOPEFUL_ASKS]).fetchone() is not None


def _ranges(sql: Sql, stream: int, last: int) -> list[tuple[int, int]]:
    zero = stream * SEQS
    holes = sql.execute(
        "SELECT id + 1, following - 1 FROM ("
        " SELECT id, lead(id) OVER (ORDER BY id) AS following FROM ("
        f" SELECT {zero} AS id UNION ALL SELECT {zero + last + 1}"
        f" UNION ALL SELECT id FROM captures WHERE id > {zero} AND id <= {zero + last}"
        ") held) neighbours WHERE following > id + 1 ORDER BY id"
    )
    ranges = [(first - zero, final - zero) for first, final in holes]
    if len(ranges) > _MOST_RANGES:
        ranges[_MOST_RANGES - 1 :] = [(ranges[_MOST_RANGES - 1][0], ranges[-1][1])]
    return ranges
