"""Reads the catch back, photo by photo, with every adjustment applied."""

import sqlite3
from collections import defaultdict
from datetime import datetime

from trapd.agronomy.record import Photo
from trapd.store.sqlite import as_text, as_time
from trapd.tally import Quality

_CAPTURES = """
    SELECT id, time, quality, card_id, watched_from, photo FROM captures
    WHERE time >= ? AND time < ? ORDER BY time"""
_COUNTS = """
    SELECT capture_id, class_name, present, new, undated
    FROM captures JOIN counts ON capture_id = id WHERE time >= ? AND time < ?"""
_ADJUSTMENTS = """
    SELECT a.time, card_id, class_name, count, undated
    FROM adjustments a JOIN captures ON capture_id = captures.id WHERE a.time >= ? AND a.time < ?"""


def photos_between(connection: sqlite3.Connection, start: datetime, end: datetime) -> list[Photo]:
    """Oldest first."""
    span = as_text(start), as_text(end)
    photos: dict[int, Photo] = {}
    good_at: dict[str, list[Photo]] = defaultdict(list)
    for capture_id, time, quality, card, watched, file in connection.execute(_CAPTURES, span):
        photo = Photo(as_time(time), quality, card, watched and as_time(watched), file, {}, {}, {})
        photos[capture_id] = photo
        if quality == Quality.GOOD:
            good_at[time].append(photo)

    for capture_id, name, present, new, undated in connection.execute(_COUNTS, span):
        photo = photos[capture_id]
        photo.present[name], photo.new[name], photo.undated[name] = present, new, undated

    for time, card, name, count, is_undated in connection.execute(_ADJUSTMENTS, span):
        # Its photo is missing only if a restore has lost it; another then takes its catch.
        if not (near := good_at.get(time) or next(iter(good_at.values()), None)):
            continue
        photo = next((p for p in near if p.card == card), near[0])
        catch = photo.undated if is_undated else photo.new
        catch[name] = catch.get(name, 0) + count
    return list(photos.values())
