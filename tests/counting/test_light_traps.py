from dataclasses import replace
from datetime import timedelta

import pytest

from benchmarks import counting
from benchmarks.harness import catch, fed_trap
from tests.support.scenes import moths, sheet
from trapd.devices.simulated import weather
from trapd.devices.simulated.nights import SimulatedNight


def test_moths_that_walk_or_leave_and_return_are_counted_once():
    resting = moths(6)
    walked = [replace(moth, x=moth.x + 60, heading=2) for moth in resting[:2]] + resting[2:]
    with fed_trap("light-sheet", every=timedelta(minutes=1)) as trap:
        for scene in resting, resting, walked, walked[1:], walked:
            trap.show(sheet(scene))
    assert trap.total == 6
    assert [sum(s.present.values()) for s in trap.summaries] == [6, 6, 6, 5, 6]


def test_a_night_runs_through_midnight_and_the_next_starts_afresh_but_for_sleepers():
    with fed_trap("light-sheet", every=timedelta(hours=8)) as trap:  # 20:00, 04:00 and 12:00
        for scene in moths(5), moths(5), moths(1) + moths(3, seed=1):
            trap.show(sheet(scene))
    assert [(s.card, catch(s)) for s in trap.summaries] == [(1, 5), (1, 0), (2, 3)]


@pytest.mark.parametrize(
    "night", [SimulatedNight(21), SimulatedNight(22, arrivals=2, stay=10)], ids=["usual", "busy"]
)
def test_simulated_nights_are_counted_within_a_tenth(night):
    result = counting.simulated_night(night, photos=150)
    assert result["counted"] == pytest.approx(result["truth"], rel=0.1)


def test_a_tray_counts_what_is_added_though_the_catch_slides_about():
    slid = [replace(moth, x=1900, y=100 + 200 * n) for n, moth in enumerate(moths(3))]
    jostled = [replace(m, x=m.x + 25 * (m.number % 2), heading=m.heading + 1) for m in moths(12)]
    with fed_trap("light-tray") as trap:
        for scene in moths(8), moths(12), jostled, slid + jostled[3:]:
            trap.show(sheet(scene))
    assert [(s.card, catch(s)) for s in trap.summaries] == [(1, 8), (1, 4), (1, 0), (1, 0)]


def test_an_emptied_tray_is_noticed_and_what_stuck_to_it_is_not_counted_again():
    with fed_trap("light-tray") as trap:
        first = trap.show(sheet(moths(15)))
        emptied = trap.show(sheet(moths(2) + moths(4, seed=1)))
    assert (emptied.card, sum(emptied.new.values()), trap.total) == (2, 4, 19)
    assert emptied.watched_from == first.time


@pytest.mark.parametrize(
    ("loads", "total"),
    [
        ([moths(20), moths(8), moths(8)], 20),
        ([moths(40, seed) for seed in range(3)], 120),
        (
            [
                moths(3) + [replace(m, x=m.x + 75, y=m.y + 75) for m in moths(6, s)]
                for s in (1, 2, 3)
            ],
            21,
        ),
    ],
    ids=["much sticks", "crowded again", "a few always stick"],
)
def test_no_catch_is_lost_when_a_tray_is_emptied(loads, total):
    with fed_trap("light-tray") as trap:
        for load in [], *loads:
            trap.show(sheet(load))
    assert trap.total == pytest.approx(total, rel=0.05)


def test_a_bumped_sheet_brings_no_arrivals():
    with fed_trap("light-sheet", every=timedelta(minutes=1)) as trap:
        for shift in 0, 0, 200:
            trap.show(weather.move(sheet(moths(25)), shift / 2, shift / 2))
    assert trap.total == 25
