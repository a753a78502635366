"""Restores a backup through the trap's one writer, whether that is the daemon or this process."""

import time
from pathlib import Path

from trapd.config import Config
from trapd.errors import TrapError
from trapd.service.control import ask_daemon
from trapd.service.requests import Recover, Reopen
from trapd.service.writer import writer
from trapd.store import backups
from trapd.store.database import shared_folder

_PATIENCE = 300  # s for the daemon to finish a capture


def restore_backup(config: Config, backup: Path) -> None:
    storage = config.storage.dir
    shared_folder(storage)
    backups.stage(backup, storage)
    if ask_daemon(storage, Reopen()):
        deadline = time.monotonic() + _PATIENCE
        while (storage / backups.STAGED).exists():
            if time.monotonic() > deadline:
                raise TrapError("the daemon has not taken the backup yet; restart it, and it will")
            time.sleep(0.1)
    with writer(config) as answer:
        if error := answer(Recover(), b"").error:
            raise TrapError(
                f"the backup is restored, but later photos are not yet counted: {error}"
            )
