"""A real trap in a scratch folder, fed with pictures, with the worker's part in this process."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trapd.config.loading import parse_config
from trapd.devices.jpeg import encode
from trapd.markup import Markup
from trapd.mqtt.messages import Summary
from trapd.service.opening import outfit_of
from trapd.service.requests import Ingest
from trapd.service.trap import Trap
from trapd.store import reviews
from trapd.store.database import Database
from trapd.worker.bench import Bench
from trapdetect import Detector
from trapdetect.lighting import Pixels

START = datetime(2024, 6, 3, 20, tzinfo=UTC)


class FedTrap:
    def __init__(self, trap: Trap, database: Database, every: timedelta) -> None:
        self.trap, self.database, self.every = trap, database, every
        self.summaries: list[Summary] = []

    def show(self, picture: Pixels | bytes) -> Summary:
        data = picture if isinstance(picture, bytes) else encode(picture)
        number = len(self.summaries)
        time = START + number * self.every
        reply = self.trap.answer(
            Ingest(name=f"{number}", time=time, longest_wait=9 * self.every), data
        )
        assert reply.summary, reply.error
        self.summaries.append(reply.summary)
        return reply.summary

    @property
    def markup(self) -> Markup:
        with self.database.reading() as sql:
            return reviews.markup_of(sql, reviews.marked_cards(sql, 1)[0].card)

    @property
    def total(self) -> int:
        return sum(map(catch, self.summaries))


def catch(summary: Summary) -> int:
    """What a subscriber adds to its total."""
    counts = [*(summary.new or {}).values(), *(summary.undated or {}).values()]
    return sum(counts) + sum(change.count for change in summary.adjustments)


@contextmanager
def fed_trap(
    kind: str = "sticky", every: timedelta = timedelta(hours=1), settings: str = ""
) -> Iterator[FedTrap]:
    text = f'[trap]\nid = "bench"\nkind = "{kind}"\ntimezone = "UTC"\n[storage]\ndir = "."\n'
    with tempfile.TemporaryDirectory() as folder:
        config = parse_config(text + settings, Path(folder, "trapwatch.toml"))
        with (
            closing(Database(Path(folder))) as database,
            closing(Trap(config, database, Bench(outfit_of(config)))) as trap,
        ):
            yield FedTrap(trap, database, every)


def float_model(bundled: str, folder: Path) -> Path:
    """Its fp32 ONNX file, from its float weights and with its own thresholds."""
    from trapdetect.training.export import export_float
    from trapdetect.training.weights import Weights

    description = Detector(bundled).description
    network = Weights.load(bundled).network_for(description.classes)
    export_float(network, replace(description, precision="fp32"), folder / f"{bundled}-fp32.onnx")
    return folder / f"{bundled}-fp32.onnx"
