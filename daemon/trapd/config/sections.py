"""The config file's sections. docs/configuration.md describes each key."""

import os
from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, PositiveInt, SecretStr, model_validator

from trapd.config import fields
from trapd.config.secrets import secret
from trapd.config.section import Section
from trapd.errors import ConfigError
from trapd.tally import Kind, Source
from trapd.timetable.captures import Cron, Interval, Timetable, WindowedInterval
from trapd.timetable.lamp import LampPlan
from trapd.timetable.sun import Place, SunEvent
from trapd.timetable.windows import Mark, Window

if TYPE_CHECKING:
    from trapd.config.advice import Advice


class Planting(Section):
    crop: fields.Name | None = None
    block: fields.Name | None = None
    lure: fields.Name | None = None
    lure_lasts: fields.Period | None = None


class TrapSection(Planting):
    id: fields.TrapId
    kind: Annotated[Kind, fields.Choice]
    timezone: fields.Zone
    latitude: Annotated[float, Field(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Field(ge=-180, le=180)] | None = None
    full_at: fields.Share = 0.25

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._both_or_neither("latitude", "longitude")
        return self

    @property
    def place(self) -> Place:
        return Place(self.timezone, self.latitude or 0, self.longitude or 0)


class StorageSection(Section):
    dir: fields.Location
    keep_photos: fields.Period | None = None


class CameraSection(Section):
    source: Annotated[Source, fields.Choice] = Source.PICAMERA2
    folder: fields.Location | None = None
    device: Annotated[int, Field(ge=0)] | str = 0
    resolution: tuple[PositiveInt, PositiveInt] | None = None
    focus_mm: Annotated[float, Field(gt=0)] | None = None
    view_mm: Annotated[float, Field(ge=10, le=2000)] | None = None
    region: tuple[fields.Share, fields.Share, fields.Share, fields.Share] = (0, 0, 1, 1)
    seed: Annotated[int, Field(ge=0)] = 0
    timeout: Annotated[fields.Period, Field(le=timedelta(minutes=4))] = timedelta(seconds=90)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.source is Source.FOLDER) != (self.folder is not None):
            raise ValueError(
                'source = "folder" and folder = "PATH" go together; set both or neither'
            )
        if self.source is Source.PICAMERA2 and isinstance(self.device, str):
            raise ValueError("a Pi camera's device is its number; write device = 0")
        left, top, right, bottom = self.region
        if min(right - left, bottom - top) < 0.1:
            raise ValueError(
                "region is [left, top, right, bottom], and must span a tenth of the photo each "
                "way; write it like [0.1, 0.05, 0.9, 0.95]"
            )
        return self


class DetectorSection(Section):
    model: str | None = None
    threads: Annotated[int, Field(ge=1, le=64)] | None = None


class ScheduleSection(Section):
    every: fields.Period | None = None
    start: fields.WindowMark | None = Field(None, alias="from")
    until: fields.WindowMark | None = None
    at: (
        Annotated[list[fields.Clock], fields.OneOrMore, Field(min_length=1, max_length=288)] | None
    ) = None
    cron: fields.CronLine | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(choice is not None for choice in (self.every, self.at, self.cron)) > 1:
            raise ValueError("every, at and cron are alternatives; keep one")
        self._both_or_neither("start", "until")
        if self.start and (self.at or self.cron):
            raise ValueError("from and until go only with every; remove them, or use every")
        return self


class OutputSection(Section):
    pin: fields.Pin
    active_high: bool = True


class LampSection(OutputSection):
    start: fields.WindowMark = Field(Mark(SunEvent.DUSK), alias="from")
    until: fields.WindowMark = Mark(SunEvent.DAWN)
    on: fields.Period | None = None
    off: fields.Period | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._both_or_neither("on", "off")
        return self


class PhotoLightSection(OutputSection):
    warm_up: Annotated[fields.Duration, Field(le=timedelta(seconds=30))] = timedelta(seconds=1)


class TraySection(OutputSection):
    pulse: Annotated[fields.Duration, Field(le=timedelta(seconds=60))] = timedelta(seconds=5)


class SensorSection(Section):
    name: str | None = None


class SolarSection(Section):
    wake_alarm: fields.Location | None = None
    wait_for_broker: fields.Duration = timedelta(minutes=2)
    service_window: fields.Duration = timedelta(minutes=10)


class MqttSection(Section):
    url: fields.BrokerUrl
    username: str | None = None
    password: SecretStr | None = None
    password_file: fields.Location | None = None
    ca_file: fields.Location | None = None
    cert_file: fields.Location | None = None
    key_file: fields.Location | None = None
    replay: bool = True
    preview: fields.PeriodOrOff = timedelta(hours=12)
    home_assistant: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("password", "password_file")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username; add one")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file; add one")
        if (self.ca_file or self.cert_file) and not self.url.tls:
            raise ValueError('certificates are set, but the URL is not TLS; begin it "mqtts://"')
        return self


class WebSection(Section):
    enabled: bool = True
    host: fields.Address = ip_address("127.0.0.1")
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    password: SecretStr | None = None
    password_file: fields.Location | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("password", "password_file")
        return self

    def required_password(self) -> str | None:
        key, least = "web.password_file", 8
        password = secret(self.password, self.password_file, key, "trapwatch.web-password")
        if password is None and not self.host.is_loopback:
            raise ConfigError(f"others can reach {self.host}, so set web.password or {key}")
        if password is not None and len(password) < least:
            raise ConfigError(f"the dashboard's password needs at least {least} characters")
        return password


class Site(Section):
    """What a trap's file and a hub's have in common."""

    web: WebSection = Field(default_factory=WebSection)
    _path: Path = Path()
    _advice: "Advice | None" = None  # apart, so that a file without rules loads quickly

    def model_post_init(self, context: Path | None) -> None:
        self._path = context or Path.cwd() / "trapwatch.toml"

    @property
    def path(self) -> Path:
        return self._path

    @property
    def advice(self) -> "Advice":
        from trapd.config.advice import Advice

        return self._advice or Advice()


class Config(Site):
    trap: TrapSection
    storage: StorageSection
    camera: CameraSection = Field(default_factory=CameraSection)
    detector: DetectorSection = Field(default_factory=DetectorSection)
    schedule: ScheduleSection = Field(default_factory=ScheduleSection)
    lamp: LampSection | None = None
    photo_light: PhotoLightSection | None = None
    tray: TraySection | None = None
    sensor: SensorSection = Field(default_factory=SensorSection)
    solar: SolarSection | None = None
    mqtt: MqttSection | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, section in ("schedule", self.schedule), ("lamp", self.lamp):
            marks = (section.start, section.until) if section else ()
            if self.trap.latitude is None and any(m and m.follows_the_sun for m in marks):
                raise ValueError(f"[{name}] follows the sun; set trap.latitude and trap.longitude")
        if len({output.pin for output in self.outputs}) < len(self.outputs):
            raise ValueError("lamp.pin, photo_light.pin and tray.pin must differ")
        if self.tray and self.trap.kind is not Kind.LIGHT_TRAY:
            raise ValueError('[tray] needs trap.kind = "light-tray"')
        return self

    @property
    def outputs(self) -> list[OutputSection]:
        return [output for output in (self.lamp, self.photo_light, self.tray) if output]

    @property
    def model(self) -> str:
        """A bundled model's name, or a file's path."""
        if (chosen := self.detector.model) is None:
            return "sticky-card" if self.trap.kind is Kind.STICKY else "light-sheet"
        if Path(chosen).suffix:
            return str(self.path.parent / Path(chosen).expanduser())
        return self.model_named(chosen)

    def installed_model(self, name: str) -> Path:
        return self.storage.dir / "models" / f"{name}.onnx"

    def model_named(self, name: str) -> str:
        """The file of the model installed under this name, or else the name."""
        installed = self.installed_model(name)
        return str(installed) if os.path.isfile(installed) else name

    @property
    def timetable(self) -> Timetable:
        schedule, zone = self.schedule, self.trap.timezone
        if schedule.cron:
            return Cron((schedule.cron,), zone)
        if schedule.at:
            return Cron(tuple(f"{time.minute} {time.hour} * * *" for time in schedule.at), zone)
        live = self.trap.kind is Kind.LIGHT_SHEET  # these insects do not wait for the next photo
        every = schedule.every or timedelta(minutes=1 if live else 60)
        if schedule.start and schedule.until:
            return WindowedInterval(every, Window(schedule.start, schedule.until, self.trap.place))
        return Interval(every, zone)

    @property
    def lamp_plan(self) -> LampPlan | None:
        if (lamp := self.lamp) is None:
            return None
        cycle = (lamp.on, lamp.off) if lamp.on and lamp.off else None
        return LampPlan(Window(lamp.start, lamp.until, self.trap.place), cycle)
