"""Puts a trap together: its database, its worker and the writer that uses them."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from typing import NamedTuple

from trapd.config import Config
from trapd.days import now
from trapd.devices.camera import CameraSettings
from trapd.service.adviser import Adviser
from trapd.service.faults import Faults
from trapd.service.trap import Trap
from trapd.store.database import Database
from trapd.store.restoring import mended
from trapd.worker.handle import Worker
from trapd.worker.outfit import Outfit


class Opened(NamedTuple):
    trap: Trap
    database: Database
    worker: Worker

    def advise(self, config: Config) -> None:
        """What the daemon does after any news, for a command that has worked without one."""
        with Faults().noted("checking the alerts"):
            adviser = Adviser(config, self.database)
            adviser.look(None)
            if config.advice.alerts.urls:  # or they wait for the service, which has its credentials
                adviser.deliver()


@contextmanager
def open_trap(config: Config, *, thorough: bool = False) -> Iterator[Opened]:
    """`thorough` checks every page of the database first."""

    def due_in() -> float:
        return (config.timetable.next_after(moment := now()) - moment).total_seconds()

    worker = Worker(outfit_of(config), math.ceil(config.camera.timeout.total_seconds()), due_in)
    with (
        mended(config.storage.dir, thorough=thorough) as database,
        closing(worker),
        closing(Trap(config, database, worker.bench)) as trap,
    ):
        yield Opened(trap, database, worker)


def outfit_of(config: Config) -> Outfit:
    camera = CameraSettings(
        **{f.name: getattr(config.camera, f.name) for f in fields(CameraSettings)}
    )
    trap, threads = config.trap, config.detector.threads
    return Outfit(trap.kind, trap.timezone, camera, config.model, threads, config.sensor.name)
