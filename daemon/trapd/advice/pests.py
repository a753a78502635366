"""Each configured pest's biofix, degree-days and stages at one trap."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path

from trapd.advice.situation import Situation
from trapd.agronomy import weather
from trapd.agronomy.degree_days import Unit
from trapd.agronomy.logbook import Deed
from trapd.agronomy.phenology import Development, Flight, develop, first_sustained_catch
from trapd.config.advice import Pest, WeatherSection
from trapd.days import day_of
from trapd.errors import TrapError

MAX_WEATHER_BYTES = 10_000_000

_A_WATCHED_DAY = 0.5  # days


@dataclass(frozen=True)
class Outlook:
    pest: str
    unit: Unit
    biofix: date | None
    by_hand: bool
    flying_since: date | None  # by the catch; it is the biofix unless its start was missed
    development: Development | None
    trouble: str | None  # with the weather file


def outlooks(situation: Situation) -> list[Outlook]:
    if not situation.rules.pest:
        return []
    days, trouble = weather.from_sensor(situation.photos, situation.zone), None
    try:
        days |= read_weather(situation.rules.weather)
    except TrapError as error:
        trouble = str(error)

    def outlook(pest: Pest) -> Outlook:
        given = _by_hand(pest, situation)
        flight = None if given else _by_catch(pest, situation)
        biofix = flight.seen if flight and flight.began_then else given
        heat = develop(biofix, situation.today, days, pest.heat_of, pest.stages) if biofix else None
        return Outlook(
            pest.name, pest.unit, biofix, given is not None, flight and flight.seen, heat, trouble
        )

    return [outlook(pest) for pest in situation.rules.pest]


def read_weather(settings: WeatherSection | None) -> weather.Weather:
    if settings is None:
        return {}
    try:
        facts = settings.file.stat()
        if facts.st_size > MAX_WEATHER_BYTES:
            raise ValueError(f"it is over the limit of {MAX_WEATHER_BYTES // 10**6} MB")
        return _parsed(settings.file, settings.unit, facts.st_mtime_ns)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise TrapError(f"cannot use the weather in {settings.file}: {reason}") from None


@lru_cache(1)
def _parsed(file: Path, unit: Unit | None, _modified: int) -> weather.Weather:
    return weather.from_csv(file.read_text("utf-8-sig", errors="replace"), unit)


def _by_hand(pest: Pest, situation: Situation) -> date | None:
    """The log outranks the config, and last season's counts for nothing."""
    logged = [
        day_of(entry.time, situation.zone)
        for entry in situation.log
        if entry.kind is Deed.BIOFIX and entry.subject.casefold() == pest.name.casefold()
    ]
    season = pest.season_of(situation.today)
    return next((day for day in [*logged[::-1], pest.biofix] if day and day >= season), None)


def _by_catch(pest: Pest, situation: Situation) -> Flight | None:
    if (name := pest.species) is None:
        return None
    catch = {
        date.fromisoformat(row.period): row.timed[name]
        for row in situation.days_since(pest.season_of(situation.today))
        if name in row.timed and (row.timed[name] or row.watched_days >= _A_WATCHED_DAY)
    }
    return first_sustained_catch(catch, pest.sustained)
