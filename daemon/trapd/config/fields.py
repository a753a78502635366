"""The kinds of value in a config file, read as people type them."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

from trapd.config.hints import did_you_mean
from trapd.text import is_plain_name
from trapd.timetable.windows import Mark, parse_clock
from trapd.units import parse_date, parse_duration

T = TypeVar("T")


class Broker(NamedTuple):
    host: str
    port: int
    tls: bool

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def _typed(parse: Callable[[str], T]) -> PlainValidator:
    # TOML reads 06:00:00 or 60 without quotes as other types; the parser's advice fits those too.
    return PlainValidator(lambda value: parse(str(value)))


def _trap_id(text: str) -> str:
    if not is_plain_name(text):
        raise ValueError(
            f'{text!r} cannot name a trap; use up to 64 of a-z, A-Z, 0-9, - and _, like "north-3"'
        )
    return text


def _zone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        names = {name.lower(): name for name in available_timezones()}
    if name := names.get(text.strip().lower().replace(" ", "_")):
        return ZoneInfo(name)
    hint = did_you_mean(text, names.values()) or 'use a name like "Europe/Amsterdam"'
    raise ValueError(f"{text!r} is not a time zone; {hint}")


def _cron(text: str) -> str:
    advice = 'it takes minute, hour, day, month and weekday, like "0 6-20/2 * * *"'
    try:
        next(CronSim(text, datetime(2024, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"{str(error) or 'It never comes'} in {text!r}; {advice}") from None
    return text


def _broker(text: str) -> Broker:
    """Errors never quote the URL, in case it holds a password."""
    if "@" in text:
        raise ValueError("keep the login out of the URL; set mqtt.username and mqtt.password")
    try:
        url = urlsplit(text.strip())
        port = url.port
    except ValueError:
        raise ValueError('the host or port is malformed; write "mqtt://farm.local:1883"') from None
    if url.scheme not in ("mqtt", "mqtts") or not url.hostname or url.path.strip("/"):
        raise ValueError('write it like "mqtt://farm.local:1883", or "mqtts://farm.local" for TLS')
    url.hostname.encode("idna")  # or the network thread would die of it
    tls = url.scheme == "mqtts"
    return Broker(url.hostname, port or (8883 if tls else 1883), tls)


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context.parent if info.context else Path.cwd()
    return folder / path.expanduser()


def _at_least_a_second(duration: timedelta) -> timedelta:
    if duration < timedelta(seconds=1):
        raise ValueError('the shortest allowed is "1s"')
    return duration


def _period_or_off(text: str) -> timedelta | None:
    return None if text.strip().lower() in ("off", "false") else parse_duration(text)


def _name(text: str) -> str:
    if not (text.strip() and text.isprintable() and len(text) <= 100):
        raise ValueError("it takes one line of up to 100 characters")
    return text.strip()


def _address(text: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address("127.0.0.1" if text.strip().lower() == "localhost" else text.strip())
    except ValueError:
        raise ValueError(f'{text!r} is not an IP address; "0.0.0.0" means all of them') from None


def _choice(value: object) -> object:
    return re.sub(r"[ _]", "-", value.strip().lower()) if isinstance(value, str) else value


Choice = BeforeValidator(_choice)
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])

TrapId = Annotated[str, AfterValidator(_trap_id)]
Zone = Annotated[ZoneInfo, _typed(_zone)]
Duration = Annotated[timedelta, _typed(parse_duration)]
Period = Annotated[Duration, AfterValidator(_at_least_a_second)]
PeriodOrOff = Annotated[timedelta | None, _typed(_period_or_off)]
Day = Annotated[date, _typed(parse_date)]
Name = Annotated[str, AfterValidator(_name)]
Address = Annotated[IPv4Address | IPv6Address, _typed(_address)]
Clock = Annotated[time, _typed(parse_clock)]
WindowMark = Annotated[Mark, _typed(Mark.parse)]
CronLine = Annotated[str, AfterValidator(_cron)]
BrokerUrl = Annotated[Broker, _typed(_broker)]
Location = Annotated[Path, AfterValidator(_beside_the_config)]
Pin = Annotated[int, Field(strict=True, ge=0, le=27)]  # BCM numbering
Share = Annotated[float, Field(ge=0, le=1)]
