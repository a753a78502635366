"""The real hub, broker and databases, killed while the traps go on."""

import signal
from contextlib import ExitStack, closing

from scripts.loopback import Subscriber, wait_for
from tests.support.hub import Hub, InventedTrap
from trapd.agronomy.report import totals
from trapd.hub.store import open_store


def test_after_an_absence_and_kills_mid_stream_the_totals_equal_the_traps(
    tmp_path, broker, database, request
):
    broker.start()  # it keeps only 1,000 messages for the hub
    with ExitStack() as running:
        hub = running.enter_context(closing(Hub(tmp_path, broker, database)))
        traps = [running.enter_context(InventedTrap(tmp_path, f"t{n}", broker)) for n in range(4)]
        hub.start()
        store = running.enter_context(open_store(database or hub.storage / "hub.db"))

        def held():
            with store.reading() as sql:
                return sql.execute("SELECT count(*) FROM captures").fetchone()[0]

        def once_it_has_more(blow):
            before = held()
            for trap in traps:
                trap.capture(60)
                wait_for(lambda: held() > before, "the hub to be at work")
            blow()

        once_it_has_more(hub.kill)
        for trap in traps:
            trap.capture(1250)
        wait_for(lambda: all(trap.publisher.is_done for trap in traps), "the outboxes to drain")
        first, _ = hub.start(), hub.start()
        assert "worker 1 is connected" in hub.log
        once_it_has_more(lambda: broker.close(signal.SIGKILL))
        broker.start()
        once_it_has_more(first.kill)
        assert held() < 4 * (1250 + 3 * 60)
        if database:
            request.getfixturevalue("postgres").crash()
            request.getfixturevalue("postgres").start()

        hub.wait_for_totals({trap.config.trap.id: totals(trap.photos) for trap in traps})
        exported = hub.json("export", "--trap", "t0")
        assert [row["new"] for row in exported if row["class"] == "thrips"] == [
            photo.new["thrips"] for photo in traps[0].photos
        ]
        assert hub.json("hub", "set-aside")["messages"] == []


def test_a_silent_trap_raises_one_alert_which_clears_when_it_is_heard(tmp_path, broker):
    broker.start()
    with ExitStack() as running:
        hub = running.enter_context(closing(Hub(tmp_path, broker)))
        farm = running.enter_context(closing(Subscriber(broker)))
        trap = running.enter_context(InventedTrap(tmp_path, "quiet", broker))
        hub.configure(hub='silent_after = "2s"')
        hub.start()
        wait_for(lambda: farm.alerts, "the alert")
        trap.capture(1)
        wait_for(lambda: len(farm.alerts) > 1, "its end")
    raised, cleared = farm.alerts[:2]
    assert (raised["kind"], raised["origin"], raised["state"]) == ("silent", "hub", "raised")
    assert (cleared["id"], cleared["state"]) == (raised["id"], "cleared")
