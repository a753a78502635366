"""What the daemon costs a Pi: memory, idle CPU, bytes for each capture, and the time of reports.

python -m benchmarks.footprint [CARD.jpg]
"""

import json
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2

from benchmarks.endurance import farm
from scripts.loopback import wait_for
from tests.support import processes
from tests.support.scenes import card, flies
from tests.support.site import FOLDER, SELDOM, Site, mqtt
from trapd.devices.jpeg import encode
from trapd.service.control import ask_daemon
from trapd.service.requests import Capture
from trapd.store.sqlite import as_text


def daemon_costs(folder: Path, photo: Path | None, captures: int, idle: float) -> dict[str, float]:
    """On 12 MP frames, with a broker and a lamp's process. Each capture starts a new worker."""
    pixels = cv2.imread(str(photo)) if photo else card(flies(200))
    frame = cv2.resize(pixels, None, fx=2, fy=2)
    with farm(folder) as (site, _, link, subscriber):
        for number in range(captures + 1):
            (site.photos / f"{number}.jpg").write_bytes(encode(cv2.add(frame, (number,) * 3)))
        site.env["GPIOZERO_PIN_FACTORY"] = "mock"
        site.configure(
            FOLDER, SELDOM, mqtt(link.url), '[lamp]\npin = 17\nfrom = "0:00"\nuntil = "23:59"'
        )
        pid, peak = site.start().pid, 0

        def is_resting(summaries: int) -> bool:
            nonlocal peak
            family = processes.family(pid)
            peak = max(peak, sum(processes.figure(member, "VmHWM") for member in family))
            return len(subscriber.summaries) == summaries and len(family) == 2

        wait_for(lambda: is_resting(1), "the first capture")
        written, carried = processes.figure(pid, "write_bytes", "io"), link.sent + link.received
        seconds = []
        for number in range(captures):
            started = time.perf_counter()
            ask_daemon(site.storage, Capture())
            seconds.append(time.perf_counter() - started)
            wait_for(lambda n=number: is_resting(n + 2), "the worker to end")
        written = processes.figure(pid, "write_bytes", "io") - written
        carried = link.sent + link.received - carried

        before = sum(map(processes.cpu_seconds, processes.family(pid)))
        time.sleep(idle)
        busy = sum(map(processes.cpu_seconds, processes.family(pid))) - before
        return {
            "peak_mb": peak * 1024 / 1e6,
            "idle_mb": processes.megabytes(pid),
            "idle_cpu_percent": 100 * busy / idle,
            "capture_seconds": statistics.median(seconds),
            "photo_kb": (site.photos / "1.jpg").stat().st_size / 1e3,
            "written_kb": written / captures / 1e3,
            "network_bytes": carried / captures,
        }


def fill(site: Site, hours: int) -> None:
    """Invents hourly captures of four classes up to now, with their messages and weekly cards."""
    payload = json.dumps(site.json("capture"))
    start = datetime.now(UTC) - timedelta(hours=hours)
    with closing(sqlite3.connect(site.storage / "trapwatch.db")) as database, database:
        for hour in range(2, hours + 1):
            last, time, card_id = (
                *(as_text(start + timedelta(hours=h)) for h in (hour - 1, hour)),
                hour // 168 + 1,
            )
            database.execute(
                "INSERT OR IGNORE INTO cards (id, kind, started, last_used) "
                "VALUES (?, 'sticky', ?, ?)",
                (card_id, time, time),
            )
            database.execute(
                "INSERT INTO captures (id, time, source, digest, photo, model, quality, card_id, "
                "cover, watched_from) VALUES (?, ?, 'simulated', ?, ?, 'm', 'good', ?, 0.1, ?)",
                (hour, time, f"{hour:064x}", f"photos/{time}.jpg", card_id, last),
            )
            rows = [(hour, name, hour % 168) for name in "abcd"]
            database.executemany("INSERT INTO counts VALUES (?, ?, ?, 1, 0)", rows)
            database.execute(
                "INSERT INTO adjustments VALUES (NULL, ?, ?, 'a', 1, 0, 'confirmed')", (hour, time)
            )
            database.execute(
                "INSERT INTO messages VALUES (NULL, 'old', ?, 't', ?, ?)", (hour, payload, time)
            )


def report_times(folder: Path, years: float, runs: int) -> dict[str, float]:
    with farm(folder) as (site, *_):
        fill(site, round(years * 365.25 * 24))
        since = f"{datetime.now(UTC) - timedelta(days=180):%Y-%m-%d}"

        def timed(*command: str) -> float:
            seconds = []
            for _ in range(runs):
                started = time.perf_counter()
                assert site.run(*command, status=None).stdout
                seconds.append(time.perf_counter() - started)
            return statistics.median(seconds)

        times = {"status, no daemon": timed("status")}
        site.start()
        wait_for(lambda: len(processes.family(site.daemons[-1].pid)) == 1, "the worker to end")
        return times | {
            "status": timed("status"),
            "counts, 180 days": timed("counts", "--since", since),
            "counts, all": timed("counts"),
            "captures": site.status()["captures"],
        }


if __name__ == "__main__":
    # Not under /tmp, which may be in memory and so count no writes.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as a, tempfile.TemporaryDirectory() as b:
        real = Path(sys.argv[1]) if sys.argv[1:] else None
        figures = daemon_costs(Path(a), real, captures=10, idle=30) | report_times(Path(b), 5, 9)
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=1))
