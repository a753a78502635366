"""Restores a backup through the trap's one writer, whether that is the daemon or this process."""

import time
from contextlib import suppress
from pathlib import Path

from trapd.config import Config
from trapd.errors import BusyError, TrapError
from trapd.service.control import ask_daemon
from trapd.service.opening import open_trap
from trapd.service.requests import Recover, Reopen
from trapd.store.restoring import STAGED, stage
from trapd.store.sqlite import shared_folder

_PATIENCE = 600  # s for the daemon to finish a capture, check the backup and start again
_LONGEST_REBUILD = 24 * 3600  # s


def restore_backup(config: Config, backup: Path) -> None:
    storage, deadline = config.storage.dir, time.monotonic() + _PATIENCE
    shared_folder(storage)
    stage(backup, storage)
    try:
        while not _carried_out(config):
            if time.monotonic() > deadline:
                raise BusyError(f"another trapctl is still writing to {storage}; stop it first")
            time.sleep(0.2)
    finally:
        (storage / STAGED).unlink(missing_ok=True)  # or it would be restored at some later start


def _carried_out(config: Config) -> bool:
    storage = config.storage.dir
    if (storage / STAGED).exists():
        with suppress(TrapError):  # a daemon that is already reopening hangs up
            ask_daemon(storage, Reopen())
        reply = None
    else:
        reply = ask_daemon(storage, Recover(), timeout=_LONGEST_REBUILD)
    if reply is None:
        try:
            with open_trap(config) as opened:
                reply = opened.trap.answer(Recover(), b"")
        except BusyError:
            return False
    if reply.error:
        raise TrapError(f"the backup is restored, but later captures are not yet: {reply.error}")
    return True
