"""Examines each part of a trap, and says how to mend it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from trapd.config import Config
from trapd.days import EARLIEST, now
from trapd.devices import board, climate, clock, power
from trapd.errors import DamagedError, TrapError
from trapd.mqtt.client import try_broker
from trapd.service import requests
from trapd.service.control import Answerer, ask_pulse
from trapd.store import backups, space
from trapd.store.reader import reading
from trapd.store.sqlite import FILE_NAME, check_whole
from trapd.tally import Quality
from trapd.worker.outfit import Inspection
from trapdetect import TrapdetectError

_CRISP = 0.45  # sharp photos of real cards give 0.5 to 0.8
_FEWEST_PIXELS = 1_500_000
_REFOCUS = "measure from the lens to the card and set camera.focus_mm, or turn the lens by hand"
_BY_QUALITY = {
    Quality.DARK: "take off the lens cap, or add a [photo_light] for photos at night",
    Quality.BURNT_OUT: "shade the card, or dim the light",
}


class State(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    state: State
    detail: str
    fix: str | None = None


class Doctor:
    def __init__(self, config: Config, answer: Answerer) -> None:
        self._config, self._answer = config, answer
        self._photo: Inspection | None = None

    def examine(self) -> Iterator[tuple[str, Finding]]:
        # The database comes first, since the camera's check would replace a damaged one.
        checks: dict[str, tuple[Callable[[], Finding], str]] = {
            "disk": (self._disk, "check storage.dir"),
            "database": (self._database, "check storage.dir, and join the group that owns it"),
            "model": (self._model, "choose one from `trapctl model list` for detector.model"),
            "camera": (self._camera, "check its cable and [camera], then try again"),
            "focus": (self._focus, _REFOCUS),
            "lamp": (self._lamp, "check the wiring against lamp.pin"),
            "clock": (self._clock, ""),
            "sensor": (self._sensor, ""),
            "power": (self._power, "remove [solar], or give the trap an alarm that can wake it"),
            "broker": (self._broker, "check [mqtt], the network, and the broker's login and ACL"),
        }
        for name, (check, fix) in checks.items():
            try:
                yield name, check()
            except (TrapError, TrapdetectError) as error:
                cause, _, advice = str(error).rpartition("; ")
                yield name, Finding(State.FAILED, cause or advice, advice if cause else fix)

    def _disk(self) -> Finding:
        folder = self._config.storage.dir
        detail = f"{space.free_bytes(folder) / 1e9:.2f} GB free"
        if space.is_nearly_full(folder):
            return Finding(State.FAILED, detail, "delete other files, or use a larger card")
        return Finding(State.OK, detail)

    def _database(self) -> Finding:
        storage = self._config.storage.dir
        try:
            with reading(storage) as connection:
                check_whole(connection, storage / FILE_NAME)
        except DamagedError as error:
            fix = "restart the daemon, which restores the last good backup; then change the SD card"
            return Finding(State.FAILED, str(error), fix)
        kept = backups.backups(storage)
        since = f"last backed up {kept[0].time:%Y-%m-%d %H:%M} UTC" if kept else "no backup yet"
        return Finding(State.OK, f"sound; {since}")

    def _model(self) -> Finding:
        from trapdetect import Detector

        detector = Detector(self._config.model)
        return Finding(State.OK, f"{detector.identity}: {', '.join(detector.description.classes)}")

    def _camera(self) -> Finding:
        photo = self._photo = self._ask(requests.TestPhoto()).inspection
        assert photo is not None
        detail = f"{photo.width} x {photo.height} px, {photo.quality}"
        detail += f"; see {self._config.storage.dir / requests.TEST_PHOTO}"
        if fix := _BY_QUALITY.get(photo.quality):
            return Finding(State.FAILED, detail, fix)
        if photo.width * photo.height < _FEWEST_PIXELS:
            return Finding(
                State.WARNING, detail, "small insects need 3 MP; raise camera.resolution"
            )
        return Finding(State.OK, detail)

    def _focus(self) -> Finding:
        if self._photo is None or self._photo.quality in _BY_QUALITY:
            return Finding(State.SKIPPED, "there is no usable photo")
        if (sharpness := self._photo.sharpness) is None:
            return Finding(State.WARNING, "nothing to judge it by", "put a pen mark on the card")
        detail = f"sharpness {sharpness:.2f}, where {_CRISP} or more is good"
        if sharpness >= _CRISP:
            return Finding(State.OK, detail)
        is_unusable = self._photo.quality is Quality.BLURRED
        return Finding(State.FAILED if is_unusable else State.WARNING, detail, _REFOCUS)

    def _lamp(self) -> Finding:
        lights = [light.pin for light in (self._config.lamp, self._config.photo_light) if light]
        if not lights:
            return Finding(State.SKIPPED, "none is set")
        self._ask(requests.Blink())
        pins = " and ".join(map(str, lights))
        return Finding(State.OK, f"GPIO {pins} switched on for a second; only you can see it light")

    def _clock(self) -> Finding:
        detail = f"{now().astimezone(self._config.trap.timezone):%Y-%m-%d %H:%M %Z}"
        fix = "connect the network and run `sudo timedatectl set-ntp true`, or `sudo date -s TIME`"
        if now() < EARLIEST:
            return Finding(State.FAILED, f"{detail} cannot be right", fix)
        if not clock.is_synchronised():
            return Finding(State.WARNING, f"{detail}, not set from the network", fix)
        return Finding(State.OK, detail)

    def _sensor(self) -> Finding:
        name, found = self._config.sensor.name, [sensor.name for sensor in climate.sensors()]
        if not found and name is None:
            return Finding(State.SKIPPED, "none found")
        celsius, humidity = climate.read_climate(name)
        if celsius is None:
            fix = f"check its wiring, its overlay and sensor.name; there are: {found}"
            return Finding(State.FAILED, f"{name or found[0]} gives no reading", fix)
        return Finding(
            State.OK, f"{celsius:.1f} °C" + (f", {humidity:.0f}% RH" if humidity else "")
        )

    def _power(self) -> Finding:
        if board.under_voltage() or (self._pulse and self._pulse.sagged):
            return Finding(
                State.FAILED, "the voltage sags", "use a stronger supply or a thicker cable"
            )
        if self._config.solar:
            if not (alarm := power.wake_alarm(self._config.solar.wake_alarm)).exists():
                raise TrapError(
                    f"there is no {alarm}; check solar.wake_alarm and the RTC's overlay"
                )
            return Finding(State.OK, f"it will be woken by {alarm}")
        if board.under_voltage() is None:
            return Finding(State.SKIPPED, "this board does not report its supply")
        return Finding(State.OK, "no under-voltage")

    def _broker(self) -> Finding:
        if (mqtt := self._config.mqtt) is None:
            return Finding(State.SKIPPED, "none is set")
        if self._pulse is None:
            trouble = try_broker(mqtt)
        else:  # it has credentials that this user may not read
            trouble = self._pulse.broker_trouble or (
                None if self._pulse.broker_connected else "no answer yet"
            )
        if trouble:
            raise TrapError(f"{mqtt.url}: {trouble}")
        return Finding(State.OK, f"{mqtt.url} accepts the trap")

    @cached_property
    def _pulse(self) -> requests.Pulse | None:
        return ask_pulse(self._config.storage.dir)

    def _ask(self, request: requests.Request) -> requests.Reply:
        return self._answer(request, b"").or_raise()
