"""Puts a backup in the place of the database, which is set aside and never deleted.

Every step can be repeated, so after a power cut the next writer finishes the job.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from trapd.errors import DamagedError
from trapd.store import backups
from trapd.store.database import Database, migrate, writers_lock
from trapd.store.files import put_in_place
from trapd.store.overview import DAMAGE_NOTE, SET_ASIDE, latest_capture
from trapd.store.photos import photos_on_disk
from trapd.store.sqlite import FILE_NAME, check_whole, connect, explained, revision_of

log = logging.getLogger(__name__)


@contextmanager
def mended(storage: Path, *, thorough: bool = False) -> Iterator[Database]:
    """The database for writing, once any restore that is due has been carried out."""
    with writers_lock(storage):
        with explained(storage / FILE_NAME):
            if (storage / backups.STAGED).exists():
                _swap(storage, _new_folder(storage, "replaced"))
            elif damage := _damage(storage, thorough):
                _fall_back(storage, damage)
        with closing(Database(storage, locked=True)) as database:
            yield database


def _damage(storage: Path, thorough: bool) -> str | None:
    path = storage / FILE_NAME
    if not path.exists():
        return None
    try:
        with explained(path), closing(connect(path, "rw")) as connection:
            if revision_of(connection) is None and backups.backups(storage):
                return f"the database {path} has been emptied"
            if thorough:
                check_whole(connection, path)
    except DamagedError as error:
        return str(error)
    return None


def _fall_back(storage: Path, damage: str) -> None:
    restored = "There was no sound backup"
    for backup in backups.backups(storage):
        try:
            backups.stage(backup.path, storage)
        except DamagedError as error:
            log.error("passing over a backup: %s", error)
        else:
            restored = f"The backup of {backup.time:%Y-%m-%d %H:%M} UTC was restored"
            break
    else:
        (storage / backups.STAGED).touch(0o664)
    aside = _new_folder(storage, "damaged")
    (aside / DAMAGE_NOTE).write_text(f"{restored}.")
    log.error("%s; it is set aside in %s. %s", damage, aside, restored)
    _swap(storage, aside)


def _swap(storage: Path, aside: Path) -> None:
    path, staged = storage / FILE_NAME, storage / backups.STAGED
    with closing(connect(staged, "rw")) as restored:
        migrate(restored)
        restored.execute("BEGIN IMMEDIATE")
        _plan_recovery(restored, storage)
        restored.execute("COMMIT")
    for suffix in "", "-wal", "-shm":  # a journal left behind would be played into the backup
        with suppress(FileNotFoundError):
            path.with_name(FILE_NAME + suffix).rename(aside / (FILE_NAME + suffix))
    put_in_place(staged, path)


def _plan_recovery(restored: sqlite3.Connection, storage: Path) -> None:
    """Note what `service.recovery` must do so that nothing published since is counted again."""
    last = latest_capture(restored)
    after = last.photo if last and last.photo else ""
    streams = {stream for (stream,) in restored.execute("SELECT DISTINCT stream FROM messages")}
    saved = list(_salvage(storage / FILE_NAME))
    restored.executemany(
        "INSERT INTO messages (stream, seq, topic, payload, delivered) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET delivered = excluded.delivered",
        saved,
    )
    # A trap that was set up afresh before the restore has reported the card's old catch again.
    repeated = saved[0][0] if saved and streams.isdisjoint(row[0] for row in saved) else None
    has_every_photo = (storage / FILE_NAME).exists() and any(
        name >= after for name in photos_on_disk(storage)
    )
    restored.execute(
        "INSERT OR IGNORE INTO state (id, stream, last_seq, owner, card_changed, tray_emptied) "
        "VALUES (1, '', 0, '', 0, 0)"
    )
    restored.execute(
        "UPDATE state SET owner = '', recount_after = ?, baseline_due = ?, repeated_stream = ?",
        (after, not has_every_photo, repeated if streams else None),
    )


def _salvage(path: Path) -> Iterator[tuple[str, int, str, str, str | None]]:
    """The old database's messages, as far as they can be read: some may still be unsent."""
    query = "SELECT stream, seq, topic, payload, delivered FROM messages ORDER BY id"
    with suppress(sqlite3.Error), closing(connect(path, "ro")) as old:
        for row in old.execute(query):
            with suppress(ValueError, TypeError, KeyError):
                if json.loads(row[3])["seq"] == row[1]:
                    yield row


def _new_folder(storage: Path, why: str) -> Path:
    folder = next(f for n in count(1) if not (f := storage / SET_ASIDE / f"{why}-{n}").exists())
    folder.mkdir(parents=True)
    return folder
