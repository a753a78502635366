"""Dawn and dusk at any latitude.

astral's own `dusk` and `sunset` raise on the days when there is none, so this finds where the
sun's elevation crosses the threshold, and falls back on noon or midnight where it never does.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from astral import Observer
from astral.sun import elevation

from trapd.days import NOON, moment

_HALF_DAY = timedelta(hours=12)


class SunEvent(StrEnum):
    DAWN = "dawn"
    SUNRISE = "sunrise"
    SUNSET = "sunset"
    DUSK = "dusk"

    @property
    def in_the_evening(self) -> bool:
        return self in (SunEvent.SUNSET, SunEvent.DUSK)

    @property
    def elevation(self) -> float:
        """Degrees: civil twilight, or the sun's upper edge on the horizon."""
        return -6 if self in (SunEvent.DAWN, SunEvent.DUSK) else -0.833


@dataclass(frozen=True)
class Place:
    zone: tzinfo
    latitude: float = 0
    longitude: float = 0


class Crossing(NamedTuple):
    time: datetime
    stays_light: bool  # the sun never gets so low, and `time` is solar midnight


@lru_cache(maxsize=64)
def crossing(event: SunEvent, day: date, place: Place) -> Crossing:
    observer = Observer(place.latitude, place.longitude)

    def is_light(when: datetime) -> bool:
        return elevation(observer, when, with_refraction=False) > event.elevation

    light = _solar_noon(day, place)
    dark = light + (_HALF_DAY if event.in_the_evening else -_HALF_DAY)
    if is_light(dark):
        return Crossing(dark, stays_light=True)
    if not is_light(light):
        return Crossing(light, stays_light=False)
    while abs(dark - light) > timedelta(seconds=1):
        middle = light + (dark - light) / 2
        light, dark = (middle, dark) if is_light(middle) else (light, middle)
    return Crossing(_to_the_minute(light), stays_light=False)


def _solar_noon(day: date, place: Place) -> datetime:
    """Mean solar noon, within 17 minutes of the true one, on the day that the clocks call `day`."""
    at_greenwich = datetime.combine(day, NOON, UTC)
    noon = at_greenwich - timedelta(minutes=round(4 * place.longitude))
    return noon + timedelta(days=round((moment(day, NOON, place.zone) - noon) / timedelta(days=1)))


def _to_the_minute(when: datetime) -> datetime:
    return (when + timedelta(seconds=30)).replace(second=0, microsecond=0)
