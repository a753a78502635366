"""The real daemon and model, a real broker and a subscriber, on a simulated trap or on photos."""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from scripts.demo_farm import fetch, simulated_hub
from scripts.loopback import TRAPCTL, Mosquitto, Subscriber, free_port, wait_for
from trapd.devices.simulated.cards import SimulatedCards
from trapd.mqtt.messages import Summary
from trapd.service.wording import describe_counts, describe_summary
from trapd.store.history import photos_between
from trapd.store.reader import reading
from trapdetect import ImageError
from trapdetect.files import find_photos, read_file
from trapdetect.images import check_decodes

SIMULATED_PHOTOS = 10
CONFIG = """
[trap]
id = "demo"
kind = "sticky"
timezone = "UTC"
[storage]
dir = "."
[camera]
{camera}
[schedule]
every = "1s"
[mqtt]
url = "{url}"
[web]
port = {port}
"""


def demo(folder: Path, photos: Path | None) -> bool:
    """Whether the subscriber ended up with just what the trap stored."""
    if photos:
        expected = sum(map(_is_readable, find_photos([photos])))
        if not expected or not photos.is_dir():
            sys.exit(f"{photos} is not a folder with photos in it")
        camera = (
            f'source = "folder"\nfolder = {json.dumps(str(photos.resolve()), ensure_ascii=False)}'
        )
    else:
        expected, camera = SIMULATED_PHOTOS, 'source = "simulated"'
    config = folder / "trapwatch.toml"
    trapctl = [TRAPCTL, "--config", str(config)]

    with ExitStack() as running:
        broker = running.enter_context(closing(Mosquitto(folder)))
        broker.start()
        subscriber = running.enter_context(closing(Subscriber(broker)))
        config.write_text(CONFIG.format(camera=camera, url=broker.url, port=free_port()))
        log = running.enter_context((folder / "log").open("w"))
        daemon = running.enter_context(subprocess.Popen([*trapctl, "run"], stderr=log))
        running.callback(daemon.terminate)

        _heading(f"Watching {photos or 'a simulated trap'}; a subscriber at {broker.url} receives")
        for index in range(expected):
            wait_for(lambda n=index: len(subscriber.summaries) > n or daemon.poll(), "a summary")
            if daemon.poll():
                sys.exit((folder / "log").read_text())
            summary = Summary.model_validate(subscriber.summaries[index])
            print(f"{summary.seq:4}  {describe_summary(summary)}", flush=True)
        _heading("The last of those, in full")
        print(json.dumps(subscriber.summaries[expected - 1]))
        _heading("trapctl status")
        subprocess.run([*trapctl, "status"], check=False)
        daemon.terminate()
        daemon.wait()
        wait_for(lambda: subscriber.latest["available"] == "offline", "the trap's goodbye")

    _heading("trapctl counts")
    subprocess.run([*trapctl, "counts"], check=True)
    totals = json.loads(subprocess.check_output([*trapctl, "counts", "--json"]))["totals"]
    stored = _stored(folder)
    agree = totals == subscriber.totals and stored == [s["present"] for s in subscriber.summaries]
    _heading("The subscriber and SQLite " + ("agree" if agree else "DISAGREE"))
    print(
        f"subscriber  {len(subscriber.summaries)} summaries, {describe_counts(subscriber.totals)}"
    )
    print(f"SQLite      {len(stored)} captures, {describe_counts(totals)}")
    if not photos:
        print(f"The simulated trap really caught {SimulatedCards().caught(len(stored))}.")
    return agree


def show_farm(folder: Path, *, stay: bool) -> None:
    with ExitStack() as running:
        (folder / "broker").mkdir()
        broker = running.enter_context(closing(Mosquitto(folder / "broker")))
        broker.start("allow_anonymous true\nmax_queued_messages 100000")
        url = running.enter_context(simulated_hub(folder, broker))
        _heading("trapctl hub status, of a simulated farm")
        subprocess.run([TRAPCTL, "--config", folder / "hub.toml", "hub", "status"], check=True)
        cards = fetch(url).count(b'class="panel trap ')
        print(f"Its dashboard at {url} shows {cards} traps.")
        if not stay:
            print("To browse it, and the trap's own pages, run `make browse`.")
            return
        config, port = folder / "trapwatch.toml", free_port()
        settings = config.read_text().split("[schedule]")[0] + '[schedule]\nevery = "1m"\n'
        config.write_text(f'{settings}[mqtt]\nurl = "{broker.url}"\n[web]\nport = {port}\n')
        daemon = running.enter_context(subprocess.Popen([TRAPCTL, "--config", config, "run"]))
        running.callback(daemon.terminate)
        print(
            f"The farm: {url}\nThe trap `demo`: http://127.0.0.1:{port}\nCtrl-C ends it.",
            flush=True,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            daemon.wait()


def _stored(folder: Path) -> list[dict[str, int] | None]:
    ever = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
    with reading(folder) as connection:
        return [photo.present or None for photo in photos_between(connection, *ever)]


def _is_readable(photo: Path) -> bool:
    try:
        check_decodes(read_file(photo))
    except ImageError as error:
        print(f"The trap will skip {photo}: {error}", file=sys.stderr)
        return False
    return True


def _heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="?", type=Path)
    parser.add_argument("--stay", action="store_true", help="keep the dashboards up")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="trapwatch-demo-") as scratch:
        if not demo(Path(scratch), options.photos):
            sys.exit(1)
        show_farm(Path(scratch), stay=options.stay)
