"""The trap's hardware, worked in the right order."""

import logging
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING

from trapd.config import Config
from trapd.devices.camera import Held, Shot
from trapd.devices.climate import Climate
from trapd.devices.folder import FolderCamera
from trapd.devices.switchboard import Switchboard
from trapd.errors import DeviceError
from trapd.service.recorder import digest_of
from trapd.store import captures
from trapd.store.database import Database
from trapd.tally import Source

if TYPE_CHECKING:
    from trapd.worker.bench import Bench

log = logging.getLogger(__name__)


class Rig:
    """Devices are opened at each use, so one that is missing can be plugged in later."""

    def __init__(self, config: Config, database: Database, bench: "Bench") -> None:
        self._config, self._database, self._bench = config, database, bench
        self._switchboard = Switchboard(config.outputs)
        self._held = Held()
        self._folder = FolderCamera(config.camera.folder) if config.camera.folder else None

    def photograph(self) -> Shot:
        with ExitStack() as lit:
            if light := self._config.photo_light:
                lit.enter_context(self._switchboard.held_on(light))
                time.sleep(light.warm_up.total_seconds())
            return self._from_folder(self._folder) if self._folder else self._from_camera()

    def reject_photo(self) -> None:
        """The last one was no use: do what may make the next one better."""
        self._held.brightness = None
        if self._folder:
            self._folder.reject()

    def climate(self) -> Climate:
        try:
            return self._bench.climate()
        except DeviceError as error:
            log.error("the sensor gave no reading: %s", error)
            return Climate()

    def switch_lamp(self, *, on: bool) -> None:
        if self._config.lamp:
            self._switchboard.switch(self._config.lamp, on=on)

    def blink(self) -> None:
        """Each light for a second. Not the tray's output, which would throw its catch away."""
        for light in filter(None, (self._config.lamp, self._config.photo_light)):
            with self._switchboard.held_on(light):
                time.sleep(1)

    def empty_tray(self) -> None:
        if tray := self._config.tray:
            with self._switchboard.held_on(tray):
                time.sleep(tray.pulse.total_seconds())

    def close(self) -> None:
        self._switchboard.close()

    def _from_camera(self) -> Shot:
        number = 0
        if self._config.camera.source is Source.SIMULATED:
            with self._database.transaction() as session:
                number = captures.count(session, Source.SIMULATED)
        data, self._held = self._bench.photograph(self._held, number)
        return Shot(data)

    def _from_folder(self, folder: FolderCamera) -> Shot:
        """Going by what is stored, so that a crash neither skips a photo nor repeats one."""
        with self._database.transaction() as session:
            taken = captures.origins(session, Source.FOLDER)
        while True:
            shot = folder.capture(taken)
            if None not in taken:
                return shot
            with self._database.transaction() as session:  # a restore has lost some origins
                if not captures.adopt(session, digest_of(shot.data), shot.origin):
                    return shot
            taken.add(shot.origin)
