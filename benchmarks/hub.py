"""A hub with 1,000 simulated traps: summaries a second, and its pages over a season.

python -m benchmarks.hub sqlite|postgres [--traps N] [--days N] [--workers N]
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from scripts.demo_farm import CONFIG, fetch
from scripts.loopback import HOST, TRAPCTL, Mosquitto, Postgres, free_port, wait_for
from scripts.simulated_farm import FARM, RULES
from trapd.days import now
from trapd.hub.intake import Intake
from trapd.hub.store import SEQS, HubStore, open_store
from trapd.hub.vetting import Arrival
from trapd.mqtt.messages import Summary, topic
from trapd.stopwatch import timed

LIVE_HOURS = 40  # the end of the season comes through the broker


def store_the_past(store: HubStore, past: list[Summary], traps: list[str]) -> None:
    """The first trap's goes through the intake, and is copied for the others."""
    Intake(store).take([Arrival(topic(s.trap, "summary"), s.to_json().encode()) for s in past])
    shift = f"(streams.id - 1) * {SEQS}"
    columns = "time, source, model, quality, card_id, cover, watched_from, celsius, digest"
    with store.writing() as sql:
        rows = [(trap, past[-1].seq, past[-1].seq) for trap in traps[1:]]
        sql.executemany(
            "INSERT INTO streams (trap, name, last, held) VALUES (?, 'simulated', ?, ?)", rows
        )
        sql.execute(
            f"INSERT INTO captures (id, trap, {columns})"
            f" SELECT c.id + {shift}, streams.trap, {columns}"
            f" FROM streams CROSS JOIN captures c WHERE streams.id > 1 AND c.id < {2 * SEQS}"
        )
        sql.execute(
            f"INSERT INTO counts SELECT capture_id + {shift}, class_name, present, new, undated"
            f" FROM streams CROSS JOIN counts WHERE streams.id > 1 AND capture_id < {2 * SEQS}"
        )
    if store.dialect == "postgresql":
        with store.writing() as sql:
            sql.execute("ANALYZE")  # as autovacuum would have done during a real season


def ask(store: HubStore, query: str) -> int:
    with store.reading() as sql:
        return sql.execute(query).fetchone()[0]


def main(kind: str, count: int, days: int, workers: int, folder: Path) -> None:
    traps = [f"trap-{n:04}" for n in range(count)]
    model = replace(FARM[0], id=traps[0])
    season = list(model.season(now().replace(microsecond=0), days))
    past, live = season[:-LIVE_HOURS], season[-LIVE_HOURS:]
    said = [("summary", s.to_json(), 1) for s in live] + [
        ("status", model.status(live[-1]).to_json(), 1)
    ]
    with ExitStack() as running:
        broker, port = running.enter_context(closing(Mosquitto(folder))), free_port()
        broker.start("allow_anonymous true\nmax_queued_messages 100000")
        config, database = CONFIG.format(url=broker.url, port=port), folder / "hub.db"
        if kind == "postgres":
            (server := running.enter_context(closing(Postgres()))).start()
            config, database = (
                config.replace("[hub]", f'[hub]\ndatabase = "{server.url}"'),
                server.url,
            )
        (folder / "hub.toml").write_text(config + RULES.format(month=1))
        store = running.enter_context(open_store(database))
        store_the_past(store, past, traps)
        log = running.enter_context((folder / "log").open("w"))
        for _ in range(workers):
            hub = subprocess.Popen(
                [TRAPCTL, "--config", folder / "hub.toml", "hub", "run"], stderr=log
            )
            running.enter_context(hub)
            running.callback(hub.terminate)
        wait_for(lambda: (folder / "log").read_text().count("is connected") == workers, "the hub")

        sender = Client(CallbackAPIVersion.VERSION2)
        sender.max_inflight_messages_set(500)
        sender.connect(HOST, broker.port)
        sender.loop_start()
        running.callback(sender.loop_stop)
        started = time.perf_counter()
        for leaf, payload, qos in said:
            for trap in traps:
                sender.publish(
                    topic(trap, leaf), payload.replace(traps[0], trap), qos, leaf == "status"
                )
        total = count * len(season)
        wait_for(lambda: ask(store, "SELECT sum(held) FROM streams") == total, "the summaries", 300)
        rate = count * LIVE_HOURS / (time.perf_counter() - started)
        print(
            f"{kind}: {rate:.0f} summaries a second, with the sender and the broker on this machine"
        )
        unseen = "SELECT count(*) FROM traps WHERE stale OR status IS NULL"
        rules = timed(lambda: wait_for(lambda: not ask(store, unseen), "the rules", 300))
        print(f"the rules had been applied to all {count} traps {rules:.1f} s later")
        print(f"{total:,} summaries are stored")
        first = timed(partial(fetch, f"http://{HOST}:{port}/"))
        print(f"the first page, which starts the dashboard: {first:.2f} s")
        for page in "/", f"/traps/{traps[-1]}?days=365", "/api/traps", "/metrics":
            print(f"{page:32}{timed(partial(fetch, f'http://{HOST}:{port}{page}'), runs=9):.3f} s")
        if kind == "sqlite":
            print(f"{database.stat().st_size / total:.0f} bytes for each summary")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    for option, usual in ("traps", 1000), ("days", 180), ("workers", 1):
        parser.add_argument(f"--{option}", type=int, default=usual)
    with tempfile.TemporaryDirectory() as scratch:
        main(*vars(parser.parse_args()).values(), Path(scratch))
