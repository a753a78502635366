"""Heat that accumulates between a pest's lower and upper thresholds, from daily extremes."""

import math
from enum import StrEnum
from typing import NamedTuple


class Unit(StrEnum):
    CELSIUS = "C"
    FAHRENHEIT = "F"

    def to_celsius(self, degrees: float) -> float:
        return degrees if self is Unit.CELSIUS else (degrees - 32) / 1.8

    def from_celsius(self, degrees: float) -> float:
        return degrees if self is Unit.CELSIUS else degrees * 1.8 + 32


class Method(StrEnum):
    AVERAGE = "average"
    SINGLE_SINE = "single-sine"
    SINGLE_TRIANGLE = "single-triangle"


class Cutoff(StrEnum):
    """What development does above the upper threshold."""

    HORIZONTAL = "horizontal"  # it goes on at its top rate
    INTERMEDIATE = "intermediate"  # it slows
    VERTICAL = "vertical"  # it stops


class Extremes(NamedTuple):
    low: float
    high: float

    def in_unit(self, unit: Unit) -> "Extremes":
        """From °C."""
        return Extremes(*map(unit.from_celsius, self))


def degree_days(
    day: Extremes,
    base: float,
    upper: float | None = None,
    method: Method = Method.SINGLE_SINE,
    cutoff: Cutoff = Cutoff.HORIZONTAL,
) -> float:
    if upper is not None and (method, cutoff) == (Method.AVERAGE, Cutoff.HORIZONTAL):
        day = Extremes(min(day.low, upper), min(day.high, upper))  # as extension tables do
    heat, _ = _above(day, base, method)
    if upper is None:
        return heat
    excess, share = _above(day, upper, method)
    lost = {
        Cutoff.HORIZONTAL: excess,
        Cutoff.INTERMEDIATE: 2 * excess,
        Cutoff.VERTICAL: excess + share * (upper - base),
    }
    return max(0.0, heat - lost[cutoff])


def _above(day: Extremes, level: float, method: Method) -> tuple[float, float]:
    """The area between the day's curve and `level`, and the share of the day spent above it."""
    mean, swing = (day.low + day.high) / 2, (day.high - day.low) / 2
    if method is Method.AVERAGE or not day.low < level < day.high:
        return (mean - level, 1.0) if mean > level else (0.0, 0.0)
    if method is Method.SINGLE_TRIANGLE:
        share = (day.high - level) / (2 * swing)
        return share * (day.high - level) / 2, share
    angle = math.acos((level - mean) / swing)
    return ((mean - level) * angle + swing * math.sin(angle)) / math.pi, angle / math.pi
