"""Messages straight into a real SQLite and a real PostgreSQL."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from scripts.simulated_farm import FARM
from trapd.hub import gaps, set_aside
from trapd.hub.intake import Intake
from trapd.hub.vetting import Arrival
from trapd.mqtt.messages import Change, Retimed, topic
from trapd.store import history, logbook, notices

END, HOUR = datetime(2027, 6, 30, tzinfo=UTC), timedelta(hours=1)
TRAP = FARM[0]
SEASON = list(TRAP.season(END, 40, 12 * HOUR))
EVER = datetime(1970, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)


def arrival(summary, **changes):
    payload = json.loads(summary.to_json()) | changes
    return Arrival(topic(TRAP.id, "summary"), json.dumps(payload).encode())


def photos(store):
    with store.reading() as sql:
        return history.photos_between(sql, *EVER, TRAP.id)


def reasons(store):
    with store.reading() as sql:
        return [message.reason for message in set_aside.latest(sql)][::-1]


def test_any_order_and_any_repeats_give_the_same_record(store):
    shuffled = [*map(arrival, SEASON * 2)]
    random.Random(1).shuffle(shuffled)
    for start in range(0, len(shuffled), 17):
        Intake(store).take(shuffled[start : start + 17])
    captures = [summary for summary in SEASON if not summary.log]
    assert [(p.time, p.new, p.watched_from) for p in photos(store)] == [
        (s.time, s.new, s.watched_from) for s in captures
    ]
    with store.reading() as sql:
        assert [entry.kind for entry in logbook.entries(sql, TRAP.id)] == [
            "spray",
            "release",
            "count",
        ]
        assert (gaps.missing(sql), set_aside.latest(sql)) == ({}, [])


def test_what_is_unfit_is_set_aside_with_the_reason_and_holds_up_nothing(store):
    first, second = SEASON[:2]
    at = topic(TRAP.id, "summary")
    unfit = {
        "Invalid JSON": Arrival(at, b"\xff{"),
        "recursion limit": Arrival(at, b"[" * 5000),
        "over the limit": Arrival(at, b" " * 1_000_001),
        "claims to be from 'house2'": arrival(second, trap="house2"),
        "new.whitefly": arrival(second, new={"whitefly": "3"}),
        "a count is not": arrival(second, new={"whitefly": 2**63}),
        "NUL": arrival(second, model="a\0b"),
        "no offset": arrival(second, time="2027-06-01T12:00:00"),
        "out of range": arrival(second, seq=2**32),
        "schema is 2": arrival(second, schema=2),
        "trap's id": Arrival("trapwatch/<b>/summary", b"{}"),
        "not a JPEG": Arrival(topic(TRAP.id, "preview"), b"<svg/>"),
        "clashes": arrival(first, new={"whitefly": 99}),
    }
    Intake(store).take([arrival(first), *unfit.values(), arrival(second)])
    assert [photo.new for photo in photos(store)] == [first.new, second.new]
    for expected, reason in zip(unfit, reasons(store), strict=True):
        assert expected in reason


def test_gaps_are_asked_for_with_the_tail_and_earlier_streams_and_less_often_in_vain(store):
    status = TRAP.status(SEASON[8]).model_copy(update={"earlier_streams": {"old": 4}})
    told = Arrival(topic(TRAP.id, "status"), status.to_json().encode())
    Intake(store).take([*(arrival(SEASON[n - 1]) for n in (2, 3, 6)), told])

    def asked(seconds):
        with store.writing() as sql:
            requests = gaps.due_requests(sql, END + timedelta(seconds=seconds))
        return sorted((request.stream, request.first, request.last) for _, request in requests)

    assert asked(0) == []
    wanted = [("old", 1, 4), ("simulated", 1, 1), ("simulated", 4, 5), ("simulated", 7, 9)]
    assert asked(4) == wanted
    assert [bool(asked(second)) for second in (8, 10, 16, 21)] == [False, True, False, True]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1)])
def test_a_repaired_clock_moves_photos_and_their_adjustments_once(store, order):
    """The clock was an hour slow, so the first photo's true time is the second's told one."""
    one, two = (END + n * HOUR for n in (0, 1))
    late = Change(time=one, name="whitefly", count=2, undated=False, reason="confirmed")
    moves = [
        Retimed(was=one, time=two, watched_from=None),
        Retimed(was=two, time=two + HOUR, watched_from=two),
    ]
    moved = late.model_copy(update={"reason": "retimed"})
    said = [
        {"time": one, "new": {"whitefly": 5}, "clock_trusted": False},
        {"time": two, "new": {"whitefly": 1}, "clock_trusted": False, "adjustments": [late]},
        {
            "time": two + HOUR,
            "new": {},
            "source": "correction",
            "retimed": moves,
            "adjustments": [moved],
        },
    ]
    for n in order:
        summary = SEASON[0].model_copy(update={"seq": n + 1, **said[n]})
        Intake(store).take(
            [
                Arrival(
                    topic(TRAP.id, "summary"),
                    summary.model_dump_json(by_alias=True, warnings=False).encode(),
                )
            ]
        )
    assert [(p.time, p.watched_from, p.new["whitefly"]) for p in photos(store)] == [
        (two, None, 7),
        (two + HOUR, two, 1),
    ]


def test_a_queued_alert_is_handed_out_once_to_each_address(store):
    with store.writing() as sql:
        notices.post(sql, notices.PEOPLE, "topic", b"news")
        notices.hand_out(sql, ["mail", "chat"])
        assert notices.destinations(sql) == {"mail", "chat"}
        assert [notice.payload for notice in notices.waiting(sql, "chat", 9)] == [b"news"]
