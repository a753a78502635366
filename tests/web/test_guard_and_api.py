"""The dashboard's own app, on a lone trap with a few real captures."""

import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families

from scripts.demo_farm import fetch
from scripts.loopback import HOST, free_port, is_listening, wait_for
from tests.support.processes import family
from tests.support.site import SELDOM, SIMULATED
from trapd.config import load_config
from trapd.farm import farm_of
from trapd.web.app import create_app

LOG, SPRAY = "/api/traps/north-3/log", {"kind": "spray"}


def client(site, *sections, **trap):
    site.configure(SIMULATED, *sections, **trap)
    return create_app(farm_of(load_config(site.folder / "trapwatch.toml"))).test_client()


def test_every_page_works_before_the_first_photo(site):
    web = client(site)
    for path in "/traps/north-3", "/review", "/aim", "/api/traps/north-3", "/metrics":
        assert web.get(path).status_code == 200
    assert [web.get(f"/traps/{name}").status_code for name in ("south", "north-3/preview.jpg")] == [
        404
    ] * 2
    assert (
        b"no photo with insects has been reviewed"
        in web.get("/review/training-set.zip").data.lower()
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_another_site_another_name_or_a_proxy_changes_nothing(site, headers):
    web = client(site)
    assert web.post(LOG, data=SPRAY, headers=headers).status_code == 403
    assert web.get(LOG).json == {"log": []}


def test_beyond_loopback_a_password_is_required_and_guessing_is_slowed(site):
    site.configure(SIMULATED, '[web]\nhost = "0.0.0.0"')
    assert "set web.password" in site.run("web", status=2).stderr
    web = client(site, '[web]\nhost = "0.0.0.0"\npassword = "correct hörse"')
    assert [web.get(path).status_code for path in (LOG, "/metrics", "/static/style.css")] == [
        401
    ] * 3
    assert web.get(LOG, auth=("anyone", "correct hörse")).status_code == 200
    guesses = [web.get(LOG, auth=("", f"{n}")).status_code for n in range(11)]
    assert guesses == [401] * 10 + [429]


def test_the_api_the_metrics_and_the_csv_agree_with_trapctl_and_keep_text_as_text(site):
    crop = '<script>"\\n'
    web = client(site, trap=f"crop = '{crop}'")
    for _ in range(3):
        site.run("capture")
    counts = site.json("counts")
    assert web.get("/api/traps/north-3/counts").json["totals"] == counts["totals"]
    assert (
        web.get("/traps/north-3/catch.csv").text.splitlines()
        == site.run("export").stdout.splitlines()
    )
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for metric in text_string_to_metric_families(web.get("/metrics").text)
        for sample in metric.samples
    }
    assert (
        samples["trapwatch_present", "other_insect", "north-3"] == counts["totals"]["other_insect"]
    )
    assert ("trapwatch_trap_info", "", crop, "north-3") in samples

    entry = web.post(LOG, json={"kind": "count", "subject": "<img src=x>", "count": 4}).json
    page = web.get("/traps/north-3").text
    assert ("&lt;img src=x&gt;" in page, "<img src=x>" in page, "<script>" in page) == (
        True,
        False,
        False,
    )
    assert web.delete(f"{LOG}/{entry['id']}").status_code == 204
    assert site.json("log", "list") == {"log": []}
    for body, cause in [
        ({"kind": "count"}, "needs a class and a number"),
        ({"kind": "spray", "date": "1/5/2027"}, "year first"),
        ({"kind": "spray", "date": "2199-01-01"}, "still to come"),
    ]:
        assert cause in web.post(LOG, json=body).json["error"]


def test_the_dashboard_has_no_process_until_it_is_used_and_a_taken_port_stops_nothing(site):
    port = free_port()
    site.configure(SIMULATED, SELDOM, f"[web]\nport = {port}")
    with socket.create_server((HOST, port)):
        daemon = site.start()
        site.wait_for_log("photo 1:")
        assert "set web.port" in site.log
    site.wait_for_log("the dashboard is at")
    wait_for(lambda: len(family(daemon.pid)) == 1, "the worker to end")
    assert b"north-3" in fetch(f"http://{HOST}:{port}/")
    assert len(family(daemon.pid)) == 2
    site.kill()
    wait_for(lambda: not is_listening(port), "the dashboard to end with its daemon")
