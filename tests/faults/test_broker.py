"""Lost messages and shared ids, with real daemons and a real Mosquitto."""

import json
import shutil
from contextlib import closing

from scripts.loopback import Subscriber, wait_for
from tests.support.site import SELDOM, SIMULATED, Site, mqtt
from trapd.mqtt import listener
from trapd.store.database import Database

REPLAY = "trapwatch/north-3/replay"


def test_what_the_broker_acknowledged_and_dropped_is_sent_again_on_request(site, broker):
    broker.start()
    site.configure(SIMULATED, SELDOM, mqtt(broker.url))
    site.start()
    site.wait_for_log("photo 1:")
    sent = site.json("capture")
    wait_for(lambda: site.status()["outbox"] == 0, "the broker to take both")
    with closing(Subscriber(broker)) as farm:
        status = json.loads(wait_for(lambda: farm.latest.get("status"), "the status"))
        assert (status["seq"], farm.summaries) == (2, [])
        for nonsense in "", "[1]", '{"from": "x"}', '{"form": 2}', '{"to": 1e99}':
            farm.publish(REPLAY, nonsense)
        farm.publish(REPLAY, '{"from": 2}')
        assert wait_for(lambda: farm.summaries, "the second summary") == [sent]

        site.kill()  # as a solar trap is, most of the day
        farm.ask_for_gaps("north-3", status["stream"], status["seq"])
        site.start()
        wait_for(lambda: len(farm.summaries) == 2, "the first summary")
        assert farm.totals == site.json("counts")["totals"]
    wait_for(lambda: site.status()["outbox"] == 0, "the outbox to empty")
    assert site.json("replay", "--to", "1") == {"queued": 1}


def test_replay_has_a_limit_and_ignores_a_retained_request(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(listener.outbox, "send_again", lambda *a: asked.append(a[-1]) or 30_000)
    with closing(Database(tmp_path)) as database:
        ear = listener.Listener(database)
        for retained in True, False, False, False:
            ear.on_replay(b"{}", retained=retained)
    assert asked == [50_000, 20_000]


def test_a_cloned_trap_keeps_its_own_stream_and_both_report_the_clash(site, farm, tmp_path_factory):
    site.run("capture")
    with closing(Site(tmp_path_factory.mktemp("clone"))) as clone:
        shutil.copytree(site.folder, clone.folder, dirs_exist_ok=True)
        for trap in site, clone:
            trap.start()
            trap.wait_for_log("connected to")
        sent = [trap.json("capture") for trap in (site, clone)]
        wait_for(lambda: all(summary in farm.summaries for summary in sent), "both summaries")
        assert (sent[0]["stream"] != sent[1]["stream"], farm.clashes) == (True, 0)
        for trap in site, clone:
            trap.wait_for_log("another trap is publishing as north-3")
            assert "give each its own trap.id" in trap.status()["problems"][0]
