"""Kills the real daemon at random, or runs it through a simulated season.

python -m benchmarks.endurance kills|season [--length N]
"""

import argparse
import hashlib
import json
import random
import signal
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from scripts.loopback import Mosquitto, Subscriber, wait_for
from tests.support import processes
from tests.support.fake_world import World
from tests.support.link import Link
from tests.support.site import SELDOM, SIMULATED, Site, mqtt
from trapd.devices.simulated.cards import SimulatedCards
from trapd.errors import TrapError
from trapd.service.control import ask_daemon
from trapd.service.requests import Capture


class Farm(NamedTuple):
    site: Site
    broker: Mosquitto
    link: Link
    subscriber: Subscriber


@contextmanager
def farm(folder: Path) -> Iterator[Farm]:
    with ExitStack() as parts:
        site, broker = Site(folder), parts.enter_context(closing(Mosquitto(folder)))
        parts.callback(site.kill)
        broker.start()
        link = parts.enter_context(closing(Link(broker.port)))
        site.configure(SIMULATED, SELDOM, mqtt(link.url))
        yield Farm(site, broker, link, parts.enter_context(closing(Subscriber(broker))))


def kills(folder: Path, times: int, seed: int = 0) -> dict[str, object]:
    """The daemon is asked for one capture after another, so that most kills land within one."""
    rng = random.Random(seed)
    with farm(folder) as (site, broker, link, subscriber):
        stop = threading.Event()
        hurrying = threading.Thread(target=_hurry, args=(site, stop), daemon=True)
        hurrying.start()
        started = time.monotonic()
        site.start()
        start_up = time.monotonic() - started
        site.wait_for_log("photo 4:")
        a_capture = (time.monotonic() - started - start_up) / 4
        site.kill()
        landed = dict.fromkeys(["starting", "capturing"], 0)
        for _ in range(times):
            if rng.random() < 0.2:
                site.launch()
                time.sleep(rng.uniform(0, start_up))
                landed["starting"] += 1
            else:
                site.start()
                time.sleep(rng.uniform(0, 3 * a_capture))
                landed["capturing"] += 1
            if rng.random() < 0.1:
                link.is_up = not link.is_up
            if rng.random() < 0.05:
                broker.close(signal.SIGKILL)
                broker.start()
            site.kill(with_children=rng.random() < 0.5)
        stop.set()
        hurrying.join()
        link.is_up = True
        site.start()
        return {"kills": landed} | _audit(site, subscriber)


def _hurry(site: Site, stop: threading.Event) -> None:
    while not stop.is_set():
        with suppress(TrapError, ValueError):
            if ask_daemon(site.storage, Capture()):
                continue
        time.sleep(0.02)


def season(folder: Path, days: int, per_day: int) -> dict[str, object]:
    """A sixth of it is offline. Three times the power is cut, and the clock comes back wrong."""
    offline = range(days // 2, days // 2 + days // 6)
    with farm(folder) as (site, _, link, subscriber):
        world = World(site, datetime(2027, 4, 1, 0, 20, tzinfo=UTC))
        wrong_clocks = {
            0: lambda: datetime(1970, 1, 1, tzinfo=UTC),
            days // 9 + 1: lambda: world.now + timedelta(days=40),
            offline.start: lambda: world.now - timedelta(days=3),
        }
        site.configure(SIMULATED, '[schedule]\ncron = "0 0 29 2 *"', mqtt(link.url))
        true_times, samples = [], []
        for day in range(days):
            link.is_up = day not in offline
            if day in wrong_clocks:
                site.kill()
                world.reboot()
                world.misset_clock(wrong_clocks[day]())
                site.run("pause")  # so that every photo is one that is asked for below
                daemon = site.start()
                site.run("resume")
            elif link.is_up:
                world.synchronise()
                # The fake moves its two clocks in one leap, which must not fall within a repair.
                site.wait_for_log("true times", sum(cut < day for cut in wrong_clocks))
            for _ in range(per_day):
                world.pass_time(hours=24 / per_day)
                true_times.append(world.now)
                assert ask_daemon(site.storage, Capture()).summary
            samples.append(_sample(day, daemon.pid))
            if day % 10 == 0:  # as it would between photos
                wait_for(
                    lambda pid=daemon.pid: len(processes.family(pid)) == 1, "the worker to end"
                )
        link.is_up = True
        audit = _audit(site, subscriber)
        rows = site.json("export")
        stored = sorted(datetime.fromisoformat(row["utc"]) for row in rows)
        errors = [min(abs((time - s).total_seconds()) for s in stored) for time in true_times]
        by_day = {row["period"]: row["catch"] for row in site.json("counts")["rows"]}
        return audit | {
            "days_agree": {d: sum(c.values()) for d, c in by_day.items() if c and any(c.values())}
            == subscriber.by_day(site.zone),
            "worst_time_error_s": max(errors),
            "samples": samples[:: max(1, days // 12)] + samples[-1:],
        }


def _sample(day: int, pid: int) -> dict[str, float]:
    return {
        "day": day,
        "daemon_mb": round(processes.figure(pid, "VmRSS") * 1024 / 1e6, 1),
        "all_mb": round(processes.megabytes(pid), 1),
        "threads": processes.figure(pid, "Threads"),
        "files": processes.open_files(pid),
    }


def _audit(site: Site, subscriber: Subscriber) -> dict[str, object]:
    wait_for(lambda: site.status()["outbox"] == 0, "the outbox to empty", 300)
    with closing(sqlite3.connect(site.storage / "trapwatch.db")) as database:
        integrity = database.execute("PRAGMA integrity_check").fetchone()[0]
        payloads = [json.loads(p) for (p,) in database.execute("SELECT payload FROM messages")]
        stored = dict(database.execute("SELECT photo, digest FROM captures"))
        (captures,) = database.execute("SELECT count(*) FROM captures").fetchone()
    time.sleep(1.5)  # the subscriber may still be finding its broker again
    lost_by_the_broker = len(payloads) - len(subscriber.summaries)
    subscriber.ask_for_gaps("north-3", payloads[-1]["stream"], payloads[-1]["seq"])
    with suppress(TimeoutError):
        wait_for(lambda: len(subscriber.summaries) >= len(payloads), "the replay")
    heard = [s for s in subscriber.summaries if s["source"] != "correction"]
    on_disk = {str(p.relative_to(site.storage)): p for p in site.storage.glob("photos/*/*")}
    digests = {
        name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in on_disk.items()
    }
    return {
        "captures": captures,
        "captures_at_subscriber": len(heard),
        "replayed": lost_by_the_broker,
        "clashes": subscriber.clashes,
        "integrity": integrity,
        "bad_photos": sum(digests.get(name) != digest for name, digest in stored.items())
        + sum(digest[:8] not in name for name, digest in digests.items()),
        "trap_total": sum(site.json("counts")["totals"].values()),
        "subscriber_total": sum(subscriber.totals.values()),
        "simulated_total": SimulatedCards().caught(captures),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=["kills", "season"])
    parser.add_argument("--length", type=int, help="kills (1000), or days (180)")
    parser.add_argument("--per-day", type=int, default=12, help="photos in a season's day")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.run == "kills":
            result = kills(Path(scratch), arguments.length or 1000)
        else:
            result = season(Path(scratch), arguments.length or 180, arguments.per_day)
    print(json.dumps(result, indent=1))
