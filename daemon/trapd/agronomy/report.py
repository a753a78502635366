"""Catch by period, with rates over the time that the trap was really watching."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby

from trapd.agronomy.periods import By
from trapd.agronomy.record import Photo
from trapd.tally import Counts, Quality

_DAY = timedelta(days=1)
_ENOUGH_FOR_A_RATE = timedelta(hours=1)
_LONGEST_GAP_SHOWN = timedelta(days=366)  # a photo stamped 1970 must not bring 20,000 rows


@dataclass(frozen=True)
class Hour:
    start: datetime
    arrivals: int
    most_at_once: int


@dataclass(frozen=True)
class Row:
    period: str
    start: datetime
    end: datetime
    photos: int
    unusable: int
    gap: bool  # no usable photo, so the catch is unknown and not zero
    catch: Counts | None  # all of it, each insect once
    undated: Counts | None  # the part that was there when a card was first seen
    after_gap: Counts | None  # the part that came at some time during a gap
    watched_days: float
    per_trap_day: dict[str, float] | None  # the rest, over the time watched
    most_at_once: int | None
    hours: list[Hour] | None = None  # only by night

    @property
    def timed(self) -> Counts:
        """The catch that came while the trap was watching."""
        undated, after_gap = self.undated or {}, self.after_gap or {}
        return {name: n - undated[name] - after_gap[name] for name, n in (self.catch or {}).items()}


def totals(photos: Iterable[Photo]) -> Counts:
    return add_up(counts for photo in photos for counts in (photo.new, photo.undated))


def rows(
    photos: list[Photo], by: By, zone: tzinfo, since: date | None, until: date | None
) -> list[Row]:
    """A row for each card, or each period from `since` to `until` or as far as the photos go."""
    if by is By.CARD:
        cards: dict[int, list[Photo]] = {}
        for photo in photos:
            if photo.card is not None:
                cards.setdefault(photo.card, []).append(photo)
        return [_row(str(card), seen[0].time, seen[-1].time, seen) for card, seen in cards.items()]

    periods: dict[date, list[Photo]] = {}
    for photo in photos:
        periods.setdefault(by.first_day(photo.time, zone), []).append(photo)
    ends = {by.first_day(by.begins(day, zone), zone) for day in (since, until) if day}
    return [
        _row(
            by.label(day),
            by.begins(day, zone),
            by.begins(day + by.step, zone),
            periods.get(day, []),
            hours_in=zone if by is By.NIGHT else None,
        )
        for day in _with_gaps(sorted(periods.keys() | ends), by.step)
    ]


def _with_gaps(days: list[date], step: timedelta) -> Iterable[date]:
    for day, following in zip(days, [*days[1:], *days[-1:]], strict=True):
        yield day
        if following - day <= _LONGEST_GAP_SHOWN:
            yield from (day + step * n for n in range(1, (following - day) // step))


def _row(
    label: str, start: datetime, end: datetime, photos: list[Photo], hours_in: tzinfo | None = None
) -> Row:
    good = [photo for photo in photos if photo.quality == Quality.GOOD]
    heading = label, start, end, len(photos), len(photos) - len(good)
    if not good:
        return Row(*heading, True, None, None, None, 0, None, None)

    # A photo's catch and the wait that led to it go in the same row, or the rate would be skewed.
    watched = sum((p.time - p.watched_from for p in good if p.watched_from), timedelta(0))
    catch = totals(good)
    nothing = dict.fromkeys(catch, 0)
    timed = nothing | add_up(photo.new for photo in good if photo.watched_from)
    rate = None
    if watched >= _ENOUGH_FOR_A_RATE:
        rate = {name: round(count * (_DAY / watched), 2) for name, count in timed.items()}
    return Row(
        *heading,
        gap=False,
        catch=catch,
        undated=nothing | add_up(photo.undated for photo in good),
        after_gap=nothing | add_up(photo.new for photo in good if not photo.watched_from),
        watched_days=round(watched / _DAY, 3),
        per_trap_day=rate,
        most_at_once=_most_at_once(good),
        hours=_hours(good, hours_in) if hours_in else None,
    )


def _hours(good: list[Photo], zone: tzinfo) -> list[Hour]:
    def hour_of(photo: Photo) -> datetime:
        into_it = timedelta(minutes=photo.time.astimezone(zone).minute)
        return photo.time.replace(second=0, microsecond=0) - into_it

    by_hour = ((start, list(photos)) for start, photos in groupby(good, hour_of))
    return [
        Hour(start, sum(sum(photo.new.values()) for photo in photos), _most_at_once(photos))
        for start, photos in by_hour
    ]


def _most_at_once(good: list[Photo]) -> int:
    return max(sum(photo.present.values()) for photo in good)


def add_up(all_counts: Iterable[Counts]) -> Counts:
    total: Counts = {}
    for counts in all_counts:
        for name, count in counts.items():
            total[name] = total.get(name, 0) + count
    return dict(sorted(total.items()))
