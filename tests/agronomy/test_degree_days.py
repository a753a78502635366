from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trapd.agronomy.degree_days import Cutoff, Extremes, Method, Unit, degree_days
from trapd.agronomy.phenology import develop, first_sustained_catch
from trapd.agronomy.weather import from_csv

MAY, DAY = date(2027, 5, 1), timedelta(days=1)


@pytest.mark.parametrize(
    ("method", "expected"), [("average", 10.0), ("single-sine", 10.25), ("single-triangle", 10.08)]
)
def test_a_day_from_48_to_72_over_a_base_of_50(method, expected):
    assert round(degree_days(Extremes(48, 72), 50, method=Method(method)), 2) == expected


@given(
    st.integers(20, 100),
    st.integers(1, 50),
    st.sampled_from([Method.SINGLE_SINE, Method.SINGLE_TRIANGLE]),
    st.sampled_from(Cutoff),
)
def test_the_formulas_agree_with_adding_up_the_day(low, span, method, cutoff):
    share = (np.arange(20_000) + 0.5) / 20_000
    air = low + span * (
        share if method is Method.SINGLE_TRIANGLE else (1 - np.cos(np.pi * share)) / 2
    )
    too_hot = {"horizontal": 38, "intermediate": 38 - (air - 88), "vertical": 0}[cutoff]
    expected = max(0, np.where(air > 88, too_hot, (air - 50).clip(0)).mean())
    found = degree_days(Extremes(low, low + span), 50, 88, method, cutoff)
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("catch", "biofix"),
    [
        ([0, 1, 0, 2, 3], 3),
        ([0, 1, 0, 1], None),
        ([2, 3], None),
        ([0, None, 2, 3], None),
        ([0, 1, None, 1], None),
    ],
)
def test_biofix_needs_days_in_a_row_and_a_watched_day_before(catch, biofix):
    watched = {MAY + n * DAY: count for n, count in enumerate(catch) if count is not None}
    flight = first_sustained_catch(watched, 2)
    assert ((flight.seen - MAY).days if flight and flight.began_then else None) == biofix


def test_a_day_without_weather_adds_no_heat_and_stops_the_forecast():
    weather = {MAY + n * DAY: Extremes(10, 10) for n in range(11)}
    stages = {"second": 150, "first": 50}
    whole = develop(MAY, MAY + 11 * DAY, weather, lambda day: day.low, stages)
    assert (whole.degree_days, whole.stages[0].reached) == (100, MAY + 5 * DAY)
    assert whole.stages[1].expected == MAY + 15 * DAY
    del weather[MAY + DAY]
    holed = develop(MAY, MAY + 11 * DAY, weather, lambda day: day.low, stages)
    assert (holed.degree_days, holed.missing_days, holed.stages[1].expected) == (90, 1, None)


@pytest.mark.parametrize(
    "text",
    [
        "date,min,max\n2027-05-13,8.5,20\n2027-05-14,-1,9\n",
        "Station 260\r\n\r\nDate;Rain;Tmax (°C);Tmin (°C)\r\n"
        "13-05-2027;0;20;8,5\r\n;;;\r\n14-05-2027;1,5;9;-1\r\n",
        'DAY\tLow Temp\tHigh Temp\n5/13/27\t8.5\t20\n"May 14, 2027"\t-1\t9\n'
        "5/15/27\tNA\t9\nMean\t4\t15\n",
        "date,min,max\n,°C,°C\n27-05-13,8.5,20\n27-05-14,-1,9\n",
        "time,temperature_2m_min,temperature_2m_max\n20270513,8.5,20\n2027-05-14T00:00,-1,9\n",
    ],
)
def test_weather_is_read_as_people_save_it(text):
    assert from_csv(text, Unit.CELSIUS) == {MAY + 12 * DAY: (8.5, 20), MAY + 13 * DAY: (-1, 9)}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("01/05/2027,8,20", "line 2: 01/05/2027 may be 2027-05-01 or 2027-01-05"),
        ("2027-05-01,48,72", "cannot be a min and max in °C"),
        ("2027-05-01,8,5,20", "more cells"),
        ("2027-05-01,8,20\n2027-05-01,9,20", "line 3: 2027-05-01 comes twice"),
        ("2027-05-32,8,20", "not a date"),
    ],
)
def test_weather_that_is_in_doubt_is_refused(rows, cause):
    with pytest.raises(ValueError, match=cause):
        from_csv(f"date,min C,max C\n{rows}")


@given(st.text('0123456789,;-/."\n aeimnxdt', max_size=60))
def test_any_text_gives_weather_or_a_reason(text):
    try:
        assert all(
            day.low <= day.high for day in from_csv(f"date,min,max\n{text}", Unit.CELSIUS).values()
        )
    except ValueError as error:
        assert "line" in str(error)  # noqa: PT017
