"""The rules over invented days, with a real database for the alerts."""

import json
import tomllib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from trapd.advice import findings
from trapd.advice.alerting import Herald
from trapd.advice.situation import Situation
from trapd.agronomy.logbook import Deed, Entry
from trapd.agronomy.record import Photo
from trapd.config.advice import Advice
from trapd.mqtt.messages import Status
from trapd.store import notices
from trapd.store.database import Database

START, DAY = datetime(2027, 5, 1, 18, tzinfo=UTC), timedelta(days=1)
THRESHOLD = '[[threshold]]\nclass = "pest"\ncatch = 20\nwithin = "2d"\n'
MOTH = '[[pest]]\nname = "codling moth"\nunit = "F"\nbase = 50\nstages = { hatch = 50 }\n'


@pytest.fixture
def news(tmp_path):
    """Plays a catch for each day, or None for no photo, and lists what was announced when."""

    def play(rules, days, log=(), helpers=0, **status):
        advice, photos, last, said = Advice.model_validate(tomllib.loads(rules)), [], None, []
        for day, catch in enumerate(days):
            time = START + day * DAY
            if catch is not None:
                new, since = {"pest": catch, "helper": helpers}, last == time - DAY
                photos.append(
                    Photo(time, "good", 1, last if since else None, None, new, new, {"pest": 500})
                )
                last = time
            plain = {"next_capture": time + DAY, "paused_until": None, "outbox": 0, "disk_free": 0}
            state = Status(trap="t", stream="s", seq=1, time=time, problems=[], **plain, **status)
            seen = Situation(state, UTC, time, advice.for_trap("t", state.crop), photos, list(log))
            with database.writing() as sql:
                found = [*findings.of_the_catch(seen), *findings.of_the_trap(seen)]
                Herald("trap", ["out"]).settle(sql, "", "t", found, time)
                sent = [json.loads(notice.payload) for notice in notices.waiting(sql, "out", 99)]
                notices.abandon(sql, "out")
            said += [(day, alert["kind"], alert["state"]) for alert in sent]
        return said

    with closing(Database(tmp_path)) as database:
        yield play


def test_a_threshold_fires_once_while_the_catch_hovers_and_undated_catch_never_counts(news):
    said = news(THRESHOLD, [0, 5, 15, 3, 17, 2, 18, 1, 1, 30])
    assert said == [
        (2, "threshold", "raised"),
        (8, "threshold", "cleared"),
        (9, "threshold", "raised"),
    ]


def test_a_gap_neither_clears_an_alert_nor_raises_one_with_what_came_during_it(news):
    said = [n for n in news(THRESHOLD, [0, 25, None, None, None, 90, 0, 0]) if n[1] == "threshold"]
    assert said == [(1, "threshold", "raised"), (7, "threshold", "cleared")]


def test_a_trend_needs_both_windows_watched(news):
    rule = '[[trend]]\nclass = "pest"\nwithin = "2d"\n'
    assert news(rule, [0, 9, 9]) == []
    assert news(rule, [0, 2, 2, 2, 2, 9, 9, 9, 9]) == [
        (5, "rising", "raised"),
        (8, "rising", "cleared"),
    ]


@pytest.mark.parametrize(
    ("helper", "helpers", "fires"),
    [("helper", 1, True), ("helper", 3, False), ("unknown", 0, False)],
)
def test_a_ratio_needs_the_beneficials_to_be_counted(news, helper, helpers, fires):
    rule = f'[[ratio]]\npests = "pest"\nbeneficials = "{helper}"\nabove = 5\nwithin = "2d"\n'
    assert news(rule, [0, 10, 10, 10], helpers=helpers) == [(2, "ratio", "raised")] * fires


def test_a_rule_for_another_crop_does_not_apply(news):
    assert news(THRESHOLD + 'crop = "Apple"', [0, 50], crop="pear") == []
    assert news(THRESHOLD + 'crop = "Apple"', [0, 50], crop="apple") != []


def test_a_full_card_a_lure_that_is_due_and_no_usable_photo(news):
    said = news(
        "",
        [0, 0, None, None, None, 0],
        [Entry(START, Deed.LURE)],
        lure_days=2,
        card=1,
        card_full=True,
    )
    assert said == [
        (0, "card-full", "raised"),
        (2, "lure-due", "raised"),
        (4, "silent", "raised"),
        (5, "silent", "cleared"),
    ]


def test_biofix_by_catch_and_a_stage_from_the_weather_are_each_announced_once(news, tmp_path):
    rows = "".join(f"2027-05-{day:02},60,80\n" for day in range(1, 31))
    (tmp_path / "weather.csv").write_text(f"date,min F,max F\n{rows}")
    rules = f'{MOTH}class = "pest"\n[weather]\nfile = "{tmp_path}/weather.csv"'
    assert news(rules, [0, 0, 1, 2] + [0] * 20) == [(3, "biofix", "raised"), (6, "stage", "raised")]


def test_a_broad_class_cannot_set_a_biofix():
    with pytest.raises(ValueError, match="moth is no species"):
        Advice.model_validate(tomllib.loads(MOTH + 'class = "moth"'))
