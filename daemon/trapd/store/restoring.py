"""Puts a backup in the place of the database, which is set aside and never deleted.

Every step can be repeated, so after a power cut the next writer finishes the job.
"""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

from trapd.errors import DamagedError, StoreError
from trapd.store import backups, space
from trapd.store.database import Database, migrate, writers_lock
from trapd.store.files import put_in_place
from trapd.store.overview import DAMAGE_NOTE, SET_ASIDE
from trapd.store.photos import delete_photo, photos_on_disk
from trapd.store.salvage import carry_over
from trapd.store.sqlite import FILE_NAME, check_whole, connect, copy_checked, explained, revision_of

log = logging.getLogger(__name__)

STAGED = "restore.db"  # takes the database's place when a writer next opens it


@contextmanager
def mended(storage: Path, *, thorough: bool = False) -> Iterator[Database]:
    """The database for writing, once any restore that is due has been carried out."""
    aside = storage / SET_ASIDE / "unfinished"
    with writers_lock(storage):
        with explained(storage / FILE_NAME):
            if not (storage / STAGED).exists() and (damage := _damage(storage, thorough)):
                _fall_back(storage, damage, aside)
            if (storage / STAGED).exists():
                _swap(storage, aside)
            if aside.exists():
                why = "damaged" if (aside / DAMAGE_NOTE).exists() else "replaced"
                names = (aside.with_name(f"{why}-{number}") for number in count(1))
                aside.rename(next(name for name in names if not name.exists()))
        with closing(Database(storage, locked=True)) as database:
            yield database


def stage(backup: Path, storage: Path) -> None:
    """Check `backup`, and lay a copy ready to be restored."""
    if not backup.is_file():
        raise StoreError(f"there is no backup {backup}")
    partial = storage / "restore.partial"
    # Immutable, so that it can be read from a read-only stick; unless its WAL lies beside it.
    mode = "ro" if backup.with_name(f"{backup.name}-wal").exists() else "ro&immutable=1"
    with explained(backup), closing(connect(backup, mode)) as source:
        tables = {name for (name,) in source.execute("SELECT name FROM sqlite_master")}
        if not tables >= {"alembic_version", "state", "captures", "messages"}:
            raise DamagedError(f"{backup} is not a trap's database")
        copy_checked(source, partial)
        with closing(connect(partial, "rw")) as copy:
            migrate(copy)
            copy.execute("PRAGMA user_version = 0")
        put_in_place(partial, storage / STAGED)


def _damage(storage: Path, thorough: bool) -> str | None:
    path = storage / FILE_NAME
    try:
        if path.exists():
            with explained(path), closing(connect(path, "rw")) as connection:
                if thorough:
                    check_whole(connection, path)
                if revision_of(connection):
                    return None
    except DamagedError as error:
        return str(error)
    return f"the database {path} is gone or empty" if backups.backups(storage) else None


def _fall_back(storage: Path, damage: str, aside: Path) -> None:
    aside.mkdir(parents=True, exist_ok=True)
    log.error("%s; it is set aside in %s", damage, aside.parent)
    for backup in backups.backups(storage):
        for photo in photos_on_disk(storage):
            if space.free_bytes(storage) > 3 * backup.path.stat().st_size:
                break
            delete_photo(storage, photo)
        note = f"The backup of {backup.time:%Y-%m-%d %H:%M} UTC was restored."
        (aside / DAMAGE_NOTE).write_text(note)
        try:
            return stage(backup.path, storage)
        except DamagedError as error:
            log.error("passing over a backup: %s", error)
    (aside / DAMAGE_NOTE).write_text("There was no sound backup, so older captures may be missing.")
    return (storage / STAGED).touch(0o664)


def _swap(storage: Path, aside: Path) -> None:
    path, staged = storage / FILE_NAME, storage / STAGED
    with closing(connect(staged, "rw")) as restored:
        migrate(restored)
        if restored.execute("PRAGMA user_version").fetchone() == (0,):  # not yet carried over
            restored.execute("BEGIN IMMEDIATE")
            carry_over(restored, storage)
            restored.execute("PRAGMA user_version = 1")
            restored.execute("COMMIT")
    aside.mkdir(parents=True, exist_ok=True)
    for suffix in "", "-wal", "-shm":  # a WAL left behind would be played into the backup
        with suppress(FileNotFoundError):
            path.with_name(FILE_NAME + suffix).rename(aside / (FILE_NAME + suffix))
    put_in_place(staged, path)
