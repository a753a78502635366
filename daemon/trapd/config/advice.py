"""The grower's rules, which a trap and a hub read alike. docs/alerts.md describes each key."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator

from trapd.agronomy.degree_days import Cutoff, Extremes, Method, Unit, degree_days
from trapd.config import fields
from trapd.config.secrets import secret
from trapd.config.section import Section

TOO_BROAD_FOR_BIOFIX = {"insect", "other_insect", "moth", "fly"}

_MOST_RULES = 200
_Names = Annotated[list[fields.Name], fields.OneOrMore]
_Count = Annotated[int, Field(ge=1)]
_Unit = Annotated[Unit, BeforeValidator(lambda typed: str(typed).strip("° ").upper())]


class Rule(Section):
    crop: _Names = Field(default_factory=list)
    traps: _Names = Field(default_factory=list)

    def applies_to(self, trap: str, crop: str | None) -> bool:
        crops = [name.casefold() for name in self.crop]
        return trap in (self.traps or [trap]) and (not crops or (crop or "").casefold() in crops)


class Rolling(Rule):
    within: fields.Duration = timedelta(days=7)

    @field_validator("within")
    @classmethod
    def _check_window(cls, window: timedelta) -> timedelta:
        if not timedelta(hours=1) <= window <= timedelta(days=90):
            raise ValueError('it must be from "1h" to "90d"')
        return window


class Threshold(Rolling):
    name: fields.Name = Field(alias="class")
    catch: _Count
    clear_at: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.clears_at >= self.catch:
            raise ValueError("clear_at must be lower than catch")
        return self

    @property
    def clears_at(self) -> int:
        return self.catch * 3 // 4 if self.clear_at is None else self.clear_at


class Trend(Rolling):
    name: fields.Name = Field(alias="class")
    factor: Annotated[float, Field(gt=1)] = 2
    at_least: _Count = 10


class Ratio(Rolling):
    pests: Annotated[_Names, Field(min_length=1)]
    beneficials: Annotated[_Names, Field(min_length=1)]
    above: Annotated[float, Field(gt=0)]
    at_least: _Count = 10


class Pest(Rule):
    name: fields.Name
    species: fields.Name | None = Field(None, alias="class")
    biofix: fields.Day | None = None
    sustained: Annotated[int, Field(ge=1, le=14)] = 2
    season_starts: Annotated[int, Field(ge=1, le=12)] = 1  # the month
    unit: _Unit
    base: float
    upper: float | None = None
    method: Annotated[Method, fields.Choice] = Method.SINGLE_SINE
    cutoff: Annotated[Cutoff, fields.Choice] = Cutoff.HORIZONTAL
    stages: dict[fields.Name, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.upper is not None and self.upper <= self.base:
            raise ValueError("upper must be above base")
        if not -10 <= self.unit.to_celsius(self.base) <= 30:
            raise ValueError(f"no insect has a base of {self.base:g} °{self.unit}; check the unit")
        if (self.species or "").casefold() in TOO_BROAD_FOR_BIOFIX:
            raise ValueError(
                f"{self.species} is no species, so its first catch says nothing; remove class, "
                "and set the biofix with `trapctl log add biofix`"
            )
        return self

    def heat_of(self, day: Extremes) -> float:
        return degree_days(day.in_unit(self.unit), self.base, self.upper, self.method, self.cutoff)

    def season_of(self, day: date) -> date:
        return date(day.year - (day.month < self.season_starts), self.season_starts, 1)


class WeatherSection(Section):
    file: fields.Location
    unit: _Unit | None = None


class AlertsSection(Section):
    notify: Annotated[list[SecretStr], fields.OneOrMore] = Field(default_factory=list)
    notify_file: fields.Location | None = None

    @property
    def urls(self) -> list[str]:
        filed = secret(None, self.notify_file, "alerts.notify_file", "trapwatch.notify") or ""
        lines = [*(url.get_secret_value() for url in self.notify), *filed.splitlines()]
        return [*dict.fromkeys(line.strip() for line in lines if line.strip()[:1] not in "#")]


def _rules() -> Any:
    return Field(default_factory=list, max_length=_MOST_RULES)


class Advice(Section):
    threshold: Annotated[list[Threshold], fields.OneOrMore] = _rules()
    trend: Annotated[list[Trend], fields.OneOrMore] = _rules()
    ratio: Annotated[list[Ratio], fields.OneOrMore] = _rules()
    pest: Annotated[list[Pest], fields.OneOrMore] = _rules()
    weather: WeatherSection | None = None
    alerts: AlertsSection = Field(default_factory=AlertsSection)

    @property
    def rules(self) -> Mapping[str, list[Rule]]:
        return {name: value for name, value in self if isinstance(value, list)}

    @property
    def classes(self) -> set[str]:
        """Those that the rules need a trap to count."""
        named = {rule.name for rule in self.threshold} | {rule.name for rule in self.trend}
        named |= {name for rule in self.ratio for name in (*rule.pests, *rule.beneficials)}
        return named | {pest.species for pest in self.pest if pest.species}

    def for_trap(self, trap: str, crop: str | None) -> Self:
        kinds = self.rules
        own = {
            kind: [r for r in rules if r.applies_to(trap, crop)] for kind, rules in kinds.items()
        }
        return self.model_copy(update=own)
