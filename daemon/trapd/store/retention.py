"""Which photos are deleted, and when. Counts never are, and their rows keep the photo's name."""

from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import func, select

from trapd.days import ClockReading
from trapd.store import space
from trapd.store.database import Database
from trapd.store.photos import delete_photo, photos_on_disk, time_in_name
from trapd.store.tables import CaptureRow
from trapd.tally import Quality

_HEADROOM = 1.1  # so that the photos are not listed again for every capture


class Worth(IntEnum):
    ORDINARY = 0
    LAST_OF_A_CARD = 1
    REVIEWED = 2


class _Stored(NamedTuple):
    worth: Worth
    time: datetime
    name: str
    boot: str | None = None
    uptime: float = 0
    doubtful: bool = False  # its time is from a clock that nobody vouched for


def make_room(database: Database, needed: int) -> bool:
    """Delete photos, the least worth and oldest first, until `needed` more bytes fit."""
    storage = database.path.parent
    wanted, least = (space.wanted_free(storage) * share + needed for share in (1, 0.5))
    space.tend_reserve(storage)
    if space.free_bytes(storage) < wanted:
        for photo in sorted(_stored(database), key=lambda photo: photo[:3]):
            enough = wanted * _HEADROOM if photo.worth is Worth.ORDINARY else least
            if space.free_bytes(storage) >= enough:
                break
            delete_photo(storage, photo.name)
    return space.free_bytes(storage) >= least


def delete_older_than(database: Database, age: timedelta, clock: ClockReading) -> None:
    """Only ordinary photos, and only where a wrong clock cannot have made them look old."""
    for photo in _stored(database):
        if photo.boot == clock.boot:
            is_old = clock.uptime - photo.uptime > age.total_seconds()
        else:
            is_old = clock.trusted and not photo.doubtful and clock.time - photo.time > age
        if is_old and photo.worth is Worth.ORDINARY:
            delete_photo(database.path.parent, photo.name)


def _stored(database: Database) -> list[_Stored]:
    row, names = CaptureRow, photos_on_disk(database.path.parent)
    if not names:
        return []
    good = (row.quality == Quality.GOOD) & row.photo.is_not(None)
    columns = row.id, row.reviewed, row.time, row.photo, row.boot, row.uptime, row.clock_trusted
    known = {}
    with database.transaction() as session:
        last = set(session.scalars(select(func.max(row.id)).where(good).group_by(row.card_id)))
        for capture_id, reviewed, time, name, boot, uptime, trusted in session.execute(
            select(*columns)
        ):
            worth = Worth.REVIEWED if reviewed else Worth(capture_id in last)
            known[name] = _Stored(worth, time, name or "", boot, uptime or 0, trusted is False)
    return [known.get(n) or _Stored(Worth.ORDINARY, time_in_name(n), n) for n in names]
