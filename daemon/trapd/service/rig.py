"""The trap's hardware, worked in the right order."""

import time
from contextlib import ExitStack

from trapd.config import Config
from trapd.config.sections import Source
from trapd.devices.camera import Camera, Shot
from trapd.devices.folder import FolderCamera
from trapd.devices.picamera import PiSensor
from trapd.devices.simulated.camera import SimulatedCamera
from trapd.devices.steady import SteadyCamera
from trapd.devices.switchboard import Switchboard
from trapd.devices.usb import UsbSensor
from trapd.store import captures
from trapd.store.database import Database


class Rig:
    """Devices are opened at first use, so one that is missing can be plugged in later."""

    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._switchboard = Switchboard(config.outputs)
        self._camera: Camera | None = None

    def photograph(self) -> Shot:
        self._camera = self._camera or self._open_camera()
        with ExitStack() as lit:
            if light := self._config.photo_light:
                lit.enter_context(self._switchboard.held_on(light))
                time.sleep(light.warm_up.total_seconds())
            return self._camera.capture()

    def reject_photo(self) -> None:
        if self._camera:
            self._camera.reject()

    def switch_lamp(self, *, on: bool) -> None:
        if self._config.lamp:
            self._switchboard.switch(self._config.lamp, on=on)

    def empty_tray(self) -> None:
        if tray := self._config.tray:
            with self._switchboard.held_on(tray):
                time.sleep(tray.pulse.total_seconds())

    def close(self) -> None:
        self._switchboard.close()
        if self._camera:
            self._camera.close()

    def _open_camera(self) -> Camera:
        settings = self._config.camera
        match settings.source:
            case Source.PICAMERA2:
                return SteadyCamera(PiSensor(settings))
            case Source.USB:
                return SteadyCamera(UsbSensor(settings))
            case Source.FOLDER:
                assert settings.folder is not None
                return FolderCamera(settings.folder, self._taken_from_folder)
            case Source.SIMULATED:
                with self._database.transaction() as session:
                    taken = captures.count(session, Source.SIMULATED)
                return SimulatedCamera(self._config.trap.kind, settings.seed, taken)

    def _taken_from_folder(self) -> set[str | None]:
        with self._database.transaction() as session:
            return captures.origins(session, Source.FOLDER)
