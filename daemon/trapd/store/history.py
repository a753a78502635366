"""Reads the catch back, photo by photo, with every adjustment applied."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from trapd.agronomy.record import Photo
from trapd.store.tables import AdjustmentRow, CaptureRow, CountRow
from trapd.tally import Quality


def photos_between(session: Session, start: datetime, end: datetime) -> list[Photo]:
    """Oldest first. Plain rows, since objects would make a season several times slower."""
    connection = session.connection()
    capture = CaptureRow
    in_range = (capture.time >= start) & (capture.time < end)
    columns = capture.time, capture.quality, capture.card_id, capture.watched_from
    captures = select(capture.id, *columns, capture.photo).where(in_range).order_by(capture.time)
    photos = {row[0]: Photo(*row[1:], {}, {}, {}) for row in connection.execute(captures)}

    counted = CountRow.capture_id, CountRow.class_name, CountRow.present
    counts = select(*counted, CountRow.new, CountRow.undated).join(capture).where(in_range)
    for capture_id, name, present, new, undated in connection.execute(counts):
        photo = photos[capture_id]
        photo.present[name], photo.new[name], photo.undated[name] = present, new, undated

    good_at: dict[datetime, list[Photo]] = defaultdict(list)
    for photo in photos.values():
        if photo.quality == Quality.GOOD:
            good_at[photo.time].append(photo)
    change = AdjustmentRow
    changes = select(change.time, capture.card_id, change.class_name, change.count, change.undated)
    for time, card, name, count, is_undated in connection.execute(
        changes.join(capture).where(change.time >= start, change.time < end)
    ):
        photo = next((p for p in good_at[time] if p.card == card), good_at[time][0])
        catch = photo.undated if is_undated else photo.new
        catch[name] = catch.get(name, 0) + count
    return list(photos.values())
