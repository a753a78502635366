"""A lone trap's alerts, preview and discovery, with a real broker and a real webhook."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import jsonschema
import pytest
from jinja2 import Template

from scripts import schemas
from scripts.loopback import HOST, wait_for
from scripts.simulated_farm import FARM
from tests.support.site import SELDOM, SIMULATED, mqtt
from trapd.days import now
from trapd.mqtt.home_assistant import discovery

RULE = '[[threshold]]\nclass = "other_insect"\ncatch = 3\n'


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.received += [body] * (server.answer == 200)
            self.send_response(server.answer)
            self.end_headers()

    with HTTPServer((HOST, 0), Handler) as server:
        server.received, server.answer = [], 200
        server.rule = f'[alerts]\nnotify = "json://{HOST}:{server.server_port}/hunter2"\n'
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_an_alert_reaches_the_broker_at_once_and_a_failing_webhook_later(
    site, broker, farm, webhook
):
    site.configure(SIMULATED, SELDOM, mqtt(broker.url, "home_assistant = true"), RULE, webhook.rule)
    webhook.answer = 500
    site.start()
    site.wait_for_log("photo 1:")
    for _ in range(2):
        site.run("capture")
    site.wait_for_log("alerts wait for json://")
    wait_for(lambda: farm.alerts and json.loads(farm.latest["status"])["alerts"], "the alert")
    site.kill()
    webhook.answer = 200
    site.run("log", "add", "spray", "soap")

    (alert,), (posted,) = site.json("alerts")["alerts"], webhook.received
    assert posted["message"] == f"north-3: {alert['text']}"
    assert [sent["id"] for sent in farm.alerts] == [alert["id"]]
    assert "hunter2" not in site.log + str(farm.latest)
    assert 2_000 < len(farm.latest["preview"]) < 40_000
    assert "today-other_5finsect" in json.loads(farm.latest["config"])["components"]
    for leaf in "summary", "status", "alert":
        published = json.loads((schemas.FOLDER / f"{leaf}.json").read_text())
        assert published == schemas.schema_of(leaf), "run python -m scripts.schemas"
        jsonschema.validate(json.loads(farm.latest[leaf]), published)


def test_the_test_alert_says_where_it_went_and_where_it_failed(site, broker, farm, webhook):
    site.configure(
        mqtt(broker.url),
        webhook.rule.replace('= "', '= ["nonsense://hunter2", "').replace('2"\n', '2"]\n'),
    )
    done = site.run("test-alert", status=1)
    assert ("does not understand" in done.stderr, "hunter2" in done.stderr + done.stdout) == (
        True,
        False,
    )
    assert webhook.received[0]["title"] == "Trapwatch: north-3 test raised"
    assert wait_for(lambda: farm.alerts, "the alert")[0]["kind"] == "test"


def test_a_class_name_stays_text_in_home_assistants_templates():
    name = "a') }}{{ 7 * 7 }} é"
    status = (
        FARM[0].status(next(FARM[0].season(now(), 1))).model_copy(update={"present": {name: 5}})
    )
    sensors = json.loads(discovery(status)[1])["components"]
    today, present = (Template(s["value_template"]) for s in list(sensors.values())[:2])
    values = json.loads(status.to_json())
    assert (today.render(value_json=values), present.render(value_json=values)) == ("None", "5")
