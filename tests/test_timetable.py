from datetime import UTC, datetime, time, timedelta
from itertools import pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest
from astral import Observer, sun
from hypothesis import given
from hypothesis import strategies as st

from trapd.timetable.captures import Cron, Interval, WindowedInterval, upcoming, watch_ends
from trapd.timetable.lamp import LampPlan
from trapd.timetable.sun import Place, SunEvent, crossing
from trapd.timetable.windows import Mark, Window, parse_clock
from trapd.units import parse_duration, spoken

BERLIN = Place(ZoneInfo("Europe/Berlin"), 52.5, 13.4)
TROMSO = Place(ZoneInfo("Europe/Oslo"), 69.65, 18.96)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def at(text, place=BERLIN):
    return datetime.fromisoformat(text).replace(tzinfo=place.zone).astimezone(UTC)


def window(start, end, place=BERLIN):
    return Window(Mark.parse(start), Mark.parse(end), place)


def due(timetable, start, length):
    return list(takewhile(lambda t: t <= start + length, upcoming(timetable, start)))


@pytest.mark.parametrize("eve", ["2027-03-27", "2027-10-30"])
def test_daylight_saving_neither_doubles_nor_skips_a_photo(eve):
    start = at(f"{eve} 00:10")
    daily = due(Cron(("30 2 * * *",), BERLIN.zone), start, 3 * DAY)
    assert len({t.astimezone(BERLIN.zone).date() for t in daily}) == len(daily) == 3
    for hourly in Interval(HOUR, BERLIN.zone), Cron(("0 * * * *",), BERLIN.zone):
        assert {b - a for a, b in pairwise(due(hourly, start, 3 * DAY))} == {HOUR}


def test_a_restart_in_the_repeated_hour_does_not_repeat_a_photo():
    second_time_round = datetime(2027, 10, 31, 1, 10, tzinfo=UTC)
    assert Cron(("30 2 * * *",), BERLIN.zone).next_after(second_time_round) == at(
        "2027-11-01 02:30"
    )


def test_weekday_zero_is_sunday():
    assert Cron(("0 9 * * 0",), BERLIN.zone).next_after(at("2027-06-01")) == at("2027-06-06 09:00")


@pytest.mark.parametrize(
    "place",
    [
        BERLIN,
        Place(ZoneInfo("America/Chicago"), 41.9, -87.6),
        Place(ZoneInfo("Pacific/Apia"), -13.8, -171.8),
    ],
)
@pytest.mark.parametrize("event", SunEvent)
def test_the_suns_events_agree_with_astral(place, event):
    day = at("2027-05-20 12:00").date()
    expected = getattr(sun, event)(
        Observer(place.latitude, place.longitude), day, tzinfo=place.zone
    )
    assert abs(crossing(event, day, place).time - expected) < timedelta(minutes=2)


@given(
    st.floats(-90, 90),
    st.floats(-180, 180),
    st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)),
    st.sampled_from([("dusk", "dawn"), ("sunrise+1h", "sunset-1h"), ("sunset-30m", "02:00")]),
)
def test_there_is_a_photo_every_day_anywhere_on_earth(latitude, longitude, start, marks):
    timetable = WindowedInterval(HOUR, window(*marks, Place(UTC, latitude, longitude)))
    times = [start, *due(timetable, start, 3 * DAY)]
    assert len(times) > 2
    assert all(timedelta(0) < b - a <= 36 * HOUR for a, b in pairwise(times))


def test_the_lamp_rests_in_the_midnight_sun_and_says_why():
    plan, june = LampPlan(window("dusk-30m", "dawn+30m", TROMSO)), at("2027-06-21 12:00")
    assert list(plan.spells(june, june + 7 * DAY)) == []
    assert "sun does not get low enough" in plan.why_off(june)
    assert plan.why_off(at("2027-12-21 12:00")) is None


def test_a_window_that_closes_before_dusk_does_not_stay_open_all_day():
    plan, june = LampPlan(window("dusk", "21:00")), at("2027-06-21 12:00")
    assert list(plan.spells(june, june + DAY)) == []
    assert "closes before it opens" in plan.why_off(june)


def test_the_lamp_cycles_within_its_window():
    plan = LampPlan(window("23:00", "01:30"), (timedelta(minutes=50), timedelta(minutes=10)))
    assert list(plan.spells(at("2027-06-02 00:20"), at("2027-06-02 12:00"))) == [
        (at("2027-06-02 00:00"), at("2027-06-02 00:50")),
        (at("2027-06-02 01:00"), at("2027-06-02 01:30")),
    ]


def test_a_planned_night_without_photos_is_no_gap():
    by_day = WindowedInterval(HOUR, window("08:00", "18:00"))
    assert (
        at("2027-06-02 09:00") < watch_ends(by_day, at("2027-06-01 18:00")) < at("2027-06-02 11:00")
    )


@given(st.integers(0, 23), st.integers(0, 59))
def test_durations_and_clock_times_read_back(hour, minute):
    length, clock = timedelta(hours=hour, minutes=minute), time(hour, minute)
    assert parse_duration(spoken(length)) == parse_duration(f"{hour} Hours {minute} min") == length
    assert parse_clock(f"{hour}:{minute:02}") == parse_clock(f"{clock:%I.%M %p}") == clock


@pytest.mark.parametrize(
    "marks", [("dusk", "sunset+4h"), ("sunrise-3h", "dawn"), ("dusk", "02:00")]
)
def test_a_window_of_a_few_hours_does_not_run_into_the_next_day(marks):
    start, end, _ = next(window(*marks).openings(at("2027-05-01")))
    assert HOUR < end - start < 6 * HOUR
