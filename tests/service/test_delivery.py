"""The real daemon and a real Mosquitto."""

import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
import trustme

from scripts.loopback import HOST, Subscriber, wait_for
from tests.support.site import EVERY_SECOND, SELDOM, SIMULATED
from trapd.devices.simulated.cards import SimulatedCards


def mqtt(url, *settings):
    return "\n".join(["[mqtt]", f'url = "{url}"', *settings])


def test_with_the_broker_down_and_the_daemon_killed_everything_arrives_in_order(site, broker):
    site.configure(SIMULATED, EVERY_SECOND, mqtt(broker.url))
    broker.start()
    with closing(Subscriber(broker)) as subscriber:
        broker.close()
        rng = random.Random(0)
        for kills in range(1, 6):
            daemon = site.start()
            site.wait_for_log("photo ", times=site.log.count("photo ") + 1)
            if kills == 3:
                status = site.json("status", status=1)
                assert status["outbox"] >= 3
                assert "cannot connect" in status["problems"][0]
                broker.start()
            time.sleep(rng.uniform(0.6, 1.2))
            daemon.kill()
            daemon.wait()
        wait_for(lambda: subscriber.latest.get("available") == "offline", "the last will")

        site.configure(SIMULATED, SELDOM, mqtt(broker.url))
        site.start()
        stored = site.status()["captures"]
        wait_for(lambda: len(subscriber.summaries) == stored, "every summary")
        wait_for(lambda: site.status()["outbox"] == 0, "the outbox to empty")

    assert [summary["seq"] for summary in subscriber.summaries] == list(range(1, stored + 1))
    assert subscriber.totals == site.json("counts")["totals"]
    assert subscriber.totals["insect"] == pytest.approx(SimulatedCards().caught(stored), abs=1)
    with closing(sqlite3.connect(site.storage / "trapwatch.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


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


@pytest.fixture
def secured(broker):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(broker.folder / "ca.pem")
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(
        broker.folder / "own.pem"
    )
    passwords = broker.folder / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "trap", "hunter2"], check=True)
    own = broker.folder / "own.pem"
    broker.start(f"password_file {passwords}\ncertfile {own}\nkeyfile {own}")
    return broker


def test_tls_and_a_password(site, secured):
    def log_in(client):
        client.tls_set(str(secured.folder / "ca.pem"))
        client.username_pw_set("trap", "hunter2")

    (site.folder / "secret").write_text("hunter2\r\n")
    login = 'username = "trap"', 'password_file = "secret"', f'ca_file = "{secured.folder}/ca.pem"'
    site.configure(SIMULATED, SELDOM, mqtt(f"mqtts://{HOST}:{secured.port}", *login))
    with closing(Subscriber(secured, log_in)) as subscriber:
        site.start()
        wait_for(lambda: subscriber.summaries and "status" in subscriber.latest, "a summary")
    assert "hunter2" not in site.log + site.run("status").stdout + str(subscriber.latest)


@pytest.mark.parametrize(
    ("trusted", "password", "complaint"),
    [(False, "hunter2", "certificate verify failed"), (True, "wrong", "refuses the connection")],
)
def test_an_unknown_certificate_or_a_wrong_password_sends_nothing(
    site, secured, trusted, password, complaint
):
    login = ['username = "trap"', f'password = "{password}"']
    login += [f'ca_file = "{secured.folder}/ca.pem"'] * trusted
    site.configure(SIMULATED, SELDOM, mqtt(f"mqtts://{HOST}:{secured.port}", *login))
    site.start()
    site.wait_for_log(complaint)
    site.wait_for_log("photo 1:")
    status = site.json("status", status=1)
    assert (status["outbox"], complaint in status["problems"][0]) == (1, True)
