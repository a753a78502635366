"""A real hub and its dashboard, fed through a real broker by simulated traps."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from paho.mqtt.publish import multiple

from scripts.loopback import HOST, TRAPCTL, Mosquitto, free_port, is_listening, wait_for
from scripts.simulated_farm import FARM, RULES
from trapd.days import now
from trapd.mqtt.messages import topic

DAYS = 60
CONFIG = """
[hub]
name = "Simulated farm"
[storage]
dir = "."
[mqtt]
url = "{url}"
[web]
port = {port}
"""


@contextmanager
def simulated_hub(folder: Path, broker: Mosquitto) -> Iterator[str]:
    """Yields the dashboard's address, once the hub has taken in every trap's season."""
    config, log, port, end = folder / "hub.toml", folder / "hub.log", free_port(), now()
    rules = RULES.format(month=(end - timedelta(DAYS + 5)).month)
    config.write_text(CONFIG.format(url=broker.url, port=port) + rules)
    with (
        log.open("w") as errors,
        subprocess.Popen([TRAPCTL, "--config", config, "hub", "run"], stderr=errors) as hub,
    ):
        try:
            wait_for(lambda: "is connected" in log.read_text() and is_listening(port), "the hub")
            messages = []
            for trap in FARM:
                season = list(trap.season(end.replace(microsecond=0), DAYS, timedelta(hours=2)))
                messages += [(topic(trap.id, "summary"), s.to_json(), 1, False) for s in season]
                messages += [(*said, 1, True) for said in trap.retained(season[-1]).items()]
            multiple(messages, HOST, broker.port)
            url = f"http://{HOST}:{port}"
            wait_for(lambda: _has_caught_up(url), "the hub to store the season")
            yield url
        finally:
            hub.terminate()


def fetch(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read()


def _has_caught_up(url: str) -> bool:
    traps = [t for t in json.loads(fetch(f"{url}/api/traps"))["traps"] if t["status"]["crop"]]
    is_seen = (
        trap["last_photo"] == trap["status"]["time"] and not trap["missing"] for trap in traps
    )
    return len(traps) == len(FARM) and all(is_seen)
