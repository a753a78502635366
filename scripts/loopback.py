"""A real Mosquitto, a subscriber and a real PostgreSQL on loopback, for the demo and the tests."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from glob import glob
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

HOST = "127.0.0.1"
TRAPCTL = str(Path(sys.executable).with_name("trapctl"))
T = TypeVar("T")


def wait_for(condition: Callable[[], T], what: str, seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Mosquitto:
    """Keeps its port and its subscribers' sessions when it is stopped and started again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self.port = free_port()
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
        wait_for(lambda: is_listening(self.port), "Mosquitto to start", 10)

    def close(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self._process:
            self._process.send_signal(how)
            self._process.wait()


class Subscriber:
    """As a farm server would be: with a lasting session, and idempotent on a summary's key."""

    def __init__(
        self,
        broker: Mosquitto,
        prepare: Callable[[Client], object] | None = None,
        name: str = "farm",
    ) -> None:
        self.summaries: list[dict[str, Any]] = []
        self.alerts: list[dict[str, Any]] = []
        self.clashes = 0  # summaries with a known key and another payload
        self._by_key: dict[tuple[str, str, int], dict[str, Any]] = {}
        self.latest: dict[str, str] = {}  # by the topic's last part
        subscribed = threading.Event()
        self._client = Client(
            CallbackAPIVersion.VERSION2, name, False, protocol=MQTTProtocolVersion.MQTTv311
        )
        self._client.reconnect_delay_set(1, 1)
        self._client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.on_message = lambda _client, _data, message: self._receive(message)
        if prepare:
            prepare(self._client)
        self._client.connect(HOST, broker.port)
        self._client.loop_start()
        wait_for(subscribed.is_set, "the subscription", 10)

    @property
    def totals(self) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for _, name, count in self._catch():
            totals[name] += count
        return dict(totals)

    def by_day(self, zone: tzinfo) -> dict[str, int]:
        days: Counter[str] = Counter()
        for when, _, count in self._catch():
            days[f"{datetime.fromisoformat(when).astimezone(zone):%Y-%m-%d}"] += count
        return {day: count for day, count in days.items() if count}

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        self._client.publish(topic, payload, qos=1, retain=retain)

    def ask_for_gaps(self, trap: str, stream: str, last: int) -> None:
        """`last` is the `seq` in the trap's status."""
        missing = [seq for seq in range(1, last + 1) if (trap, stream, seq) not in self._by_key]
        for _, run in groupby(enumerate(missing), lambda pair: pair[1] - pair[0]):
            seqs = [seq for _, seq in run]
            request = {"stream": stream, "from": seqs[0], "to": seqs[-1]}
            self.publish(f"trapwatch/{trap}/replay", json.dumps(request))

    def _catch(self) -> Iterator[tuple[str, str, int]]:
        for summary in self.summaries:
            for part in summary["new"], summary["undated"]:
                yield from ((summary["time"], name, n) for name, n in (part or {}).items())
            yield from ((a["time"], a["class"], a["count"]) for a in summary["adjustments"])

    def _receive(self, message: MQTTMessage) -> None:
        leaf = message.topic.rpartition("/")[2]
        self.latest[leaf] = message.payload.decode(errors="replace")
        if leaf == "alert":
            self.alerts.append(json.loads(message.payload))
        if leaf == "summary":
            summary = json.loads(message.payload)
            key = summary["trap"], summary["stream"], summary["seq"]
            if (known := self._by_key.setdefault(key, summary)) is summary:
                self.summaries.append(summary)
            self.clashes += known != summary


class Postgres:
    """Debian's server, on a new cluster. As root it runs as `nobody`, since it refuses root."""

    def __init__(self) -> None:
        found = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default="")
        if not found:
            raise SystemExit("PostgreSQL is not installed; run `make servers`")
        self._folder, self._user = Path(tempfile.mkdtemp()), "nobody" if os.getuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._programs, self.port = Path(found).resolve().parent, free_port()
        self.url = f"postgresql://hub@{HOST}:{self.port}/postgres"
        self._run("initdb", "--username=hub", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self) -> None:
        options = f"-h {HOST} -p {self.port} -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", f"{self._folder}/log")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def close(self) -> None:
        with suppress(subprocess.CalledProcessError):
            self.crash()
        shutil.rmtree(self._folder)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, capture_output=True)
