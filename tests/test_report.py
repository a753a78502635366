from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from trapd.agronomy.periods import By
from trapd.agronomy.record import Photo
from trapd.agronomy.report import rows, totals

ZONE, HOUR = ZoneInfo("Europe/Berlin"), timedelta(hours=1)


def hourly(start, hours, new=1, card=1):
    first = datetime.fromisoformat(start).replace(tzinfo=ZONE).astimezone(UTC)
    return [
        Photo(time, "good", card, time - HOUR, None, {"fly": n}, {"fly": new}, {"fly": 0})
        for n, time in enumerate(first + HOUR * hour for hour in range(hours))
    ]


def test_a_day_of_25_hours_is_one_day_with_the_same_rate():
    days = rows(hourly("2027-10-30", 24 + 25), By.DAY, ZONE, None, None)
    assert [(d.period, d.catch["fly"], d.per_trap_day["fly"]) for d in days] == [
        ("2027-10-30", 24, 24),
        ("2027-10-31", 25, 24),
    ]


def test_a_gap_is_not_zero_and_its_catch_enters_no_rate():
    before, after = hourly("2027-06-01", 6), hourly("2027-06-04", 7)
    before[0] = before[0]._replace(watched_from=None, new={"fly": 0}, undated={"fly": 50})
    after[0] = after[0]._replace(watched_from=None, new={"fly": 70})
    fogged = hourly("2027-06-02", 1)[0]._replace(quality="fogged", present={}, new={}, undated={})
    photos = [*before, fogged, *after]

    days = rows(photos, By.DAY, ZONE, None, date(2027, 6, 5))
    assert [day.catch for day in days] == [{"fly": 55}, None, None, {"fly": 76}, None]
    assert [day.gap for day in days] == [False, True, True, False, True]
    assert days[0].per_trap_day == days[3].per_trap_day == {"fly": 24}
    assert (days[1].unusable, days[3].after_gap, totals(photos)) == (1, {"fly": 70}, {"fly": 131})


def test_a_night_is_not_split_at_midnight():
    (night,) = rows(hourly("2027-06-01 22:00", 6, new=2), By.NIGHT, ZONE, None, None)
    assert (night.period, night.catch, night.most_at_once) == ("2027-06-01", {"fly": 12}, 5)
    by_hour = [(hour.start.astimezone(ZONE).hour, hour.arrivals) for hour in night.hours]
    assert by_hour == [(22, 2), (23, 2), (0, 2), (1, 2), (2, 2), (3, 2)]


def test_weeks_begin_on_monday_and_cards_have_a_row_each():
    photos = hourly("2027-01-03 22:00", 3) + hourly("2027-01-05", 4, card=2)
    for by, expected in (By.WEEK, {"2026-W53": 2, "2027-W01": 5}), (By.CARD, {"1": 3, "2": 4}):
        assert {r.period: r.catch["fly"] for r in rows(photos, by, ZONE, None, None)} == expected


def test_a_photo_from_a_clock_at_1970_brings_no_endless_gap():
    assert (
        len(rows(hourly("1970-01-02", 1) + hourly("2027-06-01", 1), By.DAY, ZONE, None, None)) == 2
    )
