"""A real Mosquitto and a subscriber on loopback, for the demo and the tests."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

HOST = "127.0.0.1"
T = TypeVar("T")


def wait_for(condition: Callable[[], T], what: str, seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


class Mosquitto:
    """Keeps its port and its subscribers' sessions when it is stopped and started again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        with socket.create_server((HOST, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.url = f"mqtt://{HOST}:{self.port}"

    def start(self, settings: str = "allow_anonymous true") -> None:
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if program is None:
            raise SystemExit("Mosquitto is not installed; run `make mosquitto`")
        config = self.folder / "mosquitto.conf"
        config.write_text(
            f"user {getpass.getuser()}\nlog_dest none\n"
            f"persistence true\npersistence_location {self.folder}/\n"
            f"listener {self.port} {HOST}\n{settings}\n"
        )
        self._process = subprocess.Popen([program, "-c", config], stderr=subprocess.DEVNULL)
        wait_for(self._is_listening, "Mosquitto to start", 10)

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Subscriber:
    """As a farm server would be: with a lasting session, and idempotent on a summary's key."""

    def __init__(
        self, broker: Mosquitto, prepare: Callable[[Client], object] | None = None
    ) -> None:
        self.summaries: list[dict[str, Any]] = []
        self.latest: dict[str, str] = {}  # by the topic's last part
        subscribed = threading.Event()
        self._client = Client(
            CallbackAPIVersion.VERSION2, "farm", False, protocol=MQTTProtocolVersion.MQTTv311
        )
        self._client.reconnect_delay_set(1, 1)
        self._client.on_connect = lambda client, *_: client.subscribe("trapwatch/#", qos=1)
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.on_message = lambda _client, _data, message: self._receive(message)
        if prepare:
            prepare(self._client)
        self._client.connect(HOST, broker.port)
        self._client.loop_start()
        wait_for(subscribed.is_set, "the subscription", 10)

    @property
    def totals(self) -> dict[str, int]:
        totals: dict[str, int] = {}
        for summary in self.summaries:
            changes = [(change["class"], change["count"]) for change in summary["adjustments"]]
            for name, count in [
                *(summary["new"] or {}).items(),
                *(summary["undated"] or {}).items(),
                *changes,
            ]:
                totals[name] = totals.get(name, 0) + count
        return totals

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _receive(self, message: MQTTMessage) -> None:
        leaf = message.topic.rpartition("/")[2]
        self.latest[leaf] = message.payload.decode()
        if leaf == "summary" and (summary := json.loads(message.payload)) not in self.summaries:
            self.summaries.append(summary)
