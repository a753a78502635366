"""The real daemon and a real Mosquitto."""

import json
import math
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from benchmarks.endurance import farm
from scripts.loopback import HOST, Subscriber, wait_for
from tests.support.site import SELDOM, SIMULATED, mqtt


def test_it_follows_a_broker_that_restarts_and_says_goodbye(site, broker):
    site.configure(SIMULATED, SELDOM, mqtt(broker.url))
    broker.start()
    with closing(Subscriber(broker)) as subscriber:
        daemon = site.start()
        wait_for(lambda: subscriber.summaries, "the first summary")
        broker.close()
        sent = site.json("capture")
        broker.start()
        wait_for(lambda: sent in subscriber.summaries, "the second summary")
        wait_for(
            lambda: json.loads(subscriber.latest.get("status", "{}")).get("seq") == 2, "status"
        )
        assert subscriber.latest["available"] == "online"
        daemon.terminate()
        wait_for(lambda: subscriber.latest["available"] == "offline", "the goodbye")


def test_with_the_broker_away_it_backs_off_and_then_sends_everything_in_order(tmp_path):
    with farm(tmp_path) as (site, _, link, subscriber):
        link.is_up = False
        site.start()
        started = time.monotonic()
        site.wait_for_log("photo 1:")
        for _ in range(3):
            site.run("capture")
        status = site.json("status", status=1)
        assert (status["outbox"], "broker" in status["problems"][0]) == (4, True)
        assert link.attempts <= 2 + math.log2(1 + time.monotonic() - started)
        link.is_up = True
        wait_for(lambda: len(subscriber.summaries) == 4, "every summary")
        assert [summary["seq"] for summary in subscriber.summaries] == [1, 2, 3, 4]
        site.kill()
        wait_for(lambda: subscriber.latest["available"] == "offline", "the last will")


def test_a_summary_that_the_acl_refuses_stays_queued(site, broker):
    (broker.folder / "acl").write_text("topic read trapwatch/#\n")
    broker.start(f"allow_anonymous true\nacl_file {broker.folder}/acl")
    site.configure(SIMULATED, SELDOM, mqtt(broker.url))
    with closing(Subscriber(broker)) as subscriber:
        site.start()
        site.wait_for_log("check the broker's ACL")
        status = site.json("status", status=1)
        assert (status["outbox"], "Not authorized" in status["problems"][0]) == (1, True)
        broker.close()
        broker.start()
        wait_for(lambda: subscriber.summaries, "the summary, once it is allowed")


def test_the_manuals_subscriber_counts_a_repeated_summary_once(broker, farm):
    manual = (Path(__file__).parents[2] / "docs/mqtt.md").read_text()
    program = manual.split("```python")[1].split("```")[0]
    program = program.replace("farm.local", HOST).replace("1883", str(broker.port))
    said = {"trap": "a", "stream": "s", "seq": 1, "new": {"fly": 3}, "undated": None}
    summary = json.dumps(said | {"adjustments": [{"count": -1}]})
    farm.publish("trapwatch/a/summary", summary, retain=True)
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as subscriber:
        first = subscriber.stdout.readline()
        farm.publish("trapwatch/a/summary", summary)
        second = subscriber.stdout.readline()
        subscriber.kill()
    assert first == second == b"2 insects\n"
