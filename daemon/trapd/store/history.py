"""Reads the catch back, photo by photo, with every adjustment applied."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from trapd.agronomy.record import Photo
from trapd.store.sql import OWN, Sql
from trapd.store.sqlite import as_text, as_time
from trapd.tally import CORRECTION, Quality

_CAPTURES = f"""
    SELECT id, time, quality, card_id, watched_from, photo, celsius FROM captures dated
    WHERE {{}} AND source != '{CORRECTION}' ORDER BY time, id"""
_COUNTS = """
    SELECT capture_id, class_name, present, new, undated
    FROM captures dated JOIN counts ON capture_id = id WHERE {}"""
_ADJUSTMENTS = """
    SELECT dated.time, card_id, class_name, count, undated
    FROM adjustments dated JOIN captures ON capture_id = captures.id WHERE {}"""


def photos_between(sql: Sql, start: datetime, end: datetime, trap: str = OWN) -> list[Photo]:
    """Oldest first."""
    where, values = "dated.time >= ? AND dated.time < ?", [as_text(start), as_text(end)]
    if trap != OWN:
        where, values = f"{where} AND dated.trap = ?", [*values, trap]

    def ask(query: str) -> list[Any]:
        return sql.execute(query.format(where), values).fetchall()

    photos: dict[int, Photo] = {}
    good_at: dict[str, list[Photo]] = defaultdict(list)
    for capture_id, time, quality, card, watched, file, celsius in ask(_CAPTURES):
        since = watched and as_time(watched)
        photo = Photo(as_time(time), quality, card, since, file, {}, {}, {}, celsius)
        photos[capture_id] = photo
        if quality == Quality.GOOD:
            good_at[time].append(photo)

    for capture_id, name, present, new, undated in ask(_COUNTS):
        photo = photos[capture_id]
        photo.present[name], photo.new[name], photo.undated[name] = present, new, undated

    for time, card, name, count, is_undated in ask(_ADJUSTMENTS):
        # Its photo is missing only if a restore has lost it; another then takes its catch.
        if not (near := good_at.get(time) or next(iter(good_at.values()), None)):
            continue
        photo = next((p for p in near if p.card == card), near[0])
        catch = photo.undated if is_undated else photo.new
        catch[name] = catch.get(name, 0) + count
    return list(photos.values())
