"""Once a day, after a capture: a checked backup, and the photos that are past their age."""

import logging
from datetime import timedelta

from trapd.config.sections import StorageSection
from trapd.days import ClockReading
from trapd.errors import StoreError
from trapd.store import backups, retention
from trapd.store.database import Database

log = logging.getLogger(__name__)

_EVERY = timedelta(days=1)


def keep_house(
    storage: StorageSection, database: Database, clock: ClockReading, *, at_once: bool = False
) -> None:
    """Never fails the capture. `status` tells if backups fall behind."""
    try:
        latest = backups.backups(storage.dir)[:1]
        if latest and abs(clock.time - latest[0].time) < _EVERY and not at_once:
            return
        if storage.keep_photos:
            retention.delete_older_than(database, storage.keep_photos, clock)
        if retention.make_room(database, database.path.stat().st_size):
            with database.connection() as connection:
                backups.add_backup(connection, storage.dir, clock.time)
    except (StoreError, OSError) as error:
        log.error("the daily backup failed: %s", error)
