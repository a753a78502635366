"""Checked copies of the database, each with a journal of the summaries that came after it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from trapd.store.files import put_in_place
from trapd.store.sqlite import copy_checked

KEPT = 5

_NAME = re.compile(r"(\d+)-(\d{8}T\d{6}Z)\.db")


class Backup(NamedTuple):
    number: int  # orders them, whatever the clock did
    time: datetime
    path: Path


def backups(storage: Path) -> list[Backup]:
    """The newest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in storage.glob("backups/*.db"))
    found = (Backup(int(n[1]), datetime.fromisoformat(n[2]), path) for n, path in named if n)
    return sorted(found, reverse=True)


def add_backup(connection: sqlite3.Connection, storage: Path, time: datetime) -> None:
    """The oldest is dropped only once the new one has passed its check."""
    earlier = backups(storage)
    (storage / "backups").mkdir(exist_ok=True)
    name = f"{_latest_number(storage) + 1:05}-{time.astimezone(UTC):%Y%m%dT%H%M%SZ}.db"
    save_copy(connection, storage / "backups" / name, storage / "backup.partial")
    for old in earlier[KEPT - 1 :]:
        old.path.unlink()
        _journal(storage, old.number - 1).unlink(missing_ok=True)


def save_copy(connection: sqlite3.Connection, path: Path, partial: Path) -> None:
    copy_checked(connection, partial)
    put_in_place(partial, path)


def add_to_journal(storage: Path, payloads: list[str]) -> None:
    with suppress(OSError):  # they are in the database, and this is only their second copy
        (storage / "backups").mkdir(exist_ok=True)
        with _journal(storage, _latest_number(storage)).open("ab", buffering=0) as file:
            # Each begins with its newline, so that one torn by a power cut spoils no other.
            file.write("".join(f"\n{payload}" for payload in payloads).encode())
            os.fsync(file.fileno())


def journalled(storage: Path) -> Iterator[str]:
    for file in sorted(storage.glob("backups/*.jsonl")):
        with suppress(OSError):
            yield from file.read_text("utf-8", errors="replace").split("\n")


def _latest_number(storage: Path) -> int:
    return max((backup.number for backup in backups(storage)), default=0)


def _journal(storage: Path, number: int) -> Path:
    return storage / "backups" / f"{number:05}.jsonl"
