"""A hub's folder, worked through the real `trapctl`, and traps that need no camera."""

import json
import random
from contextlib import ExitStack, closing
from datetime import timedelta

from scripts.demo_farm import fetch
from scripts.loopback import free_port, wait_for
from tests.support.site import Site, mqtt
from trapd.config.loading import parse_config
from trapd.days import now
from trapd.mqtt.publisher import Publisher
from trapd.service.recorder import add_counts
from trapd.service.status_message import status_of
from trapd.service.summaries import report_capture
from trapd.store import history, outbox
from trapd.store.database import Database
from trapd.store.tables import CaptureRow
from trapd.tally import Adjustment, Quality, Reason, Tally

HOUR = timedelta(hours=1)


class Hub(Site):
    command, ready = ("hub", "run"), "is connected"

    def __init__(self, folder, broker, database=None):
        self.broker, self.database, self.port = broker, database, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(folder)
        self.configure()

    def configure(self, *sections, hub=""):
        database = f'database = "{self.database}"' if self.database else ""
        (self.folder / "trapwatch.toml").write_text(
            f'[hub]\n{database}\n{hub}\n[storage]\ndir = "data"\n[web]\nport = {self.port}\n'
            + "\n".join([mqtt(self.broker.url), *sections])
        )

    def api(self, path):
        return json.loads(fetch(f"{self.url}/api/{path}"))

    def wait_for_totals(self, expected):
        wait_for(lambda: self.json("hub", "totals")["traps"] == expected, "equal totals", 120)


class InventedTrap(ExitStack):
    """A trap's real database, outbox and publisher. Only its counts are made up."""

    def __init__(self, folder, name, broker):
        super().__init__()
        text = (
            f'[trap]\nid = "{name}"\nkind = "sticky"\ntimezone = "UTC"\n[storage]\ndir = "{name}"\n'
        )
        self.config = parse_config(text + mqtt(broker.url), folder / "trap.toml")
        self.database = self.enter_context(closing(Database(folder / name)))
        with self.database.transaction() as session:
            outbox.open_stream(session, name, 0)
        self.publisher = Publisher(self.config.mqtt, name, self.database, self._status)
        self.enter_context(closing(self.publisher)).start()
        self._rng, self._time = random.Random(name), now().replace(microsecond=0) - 3000 * HOUR

    def capture(self, times):
        with self.database.transaction() as session:
            for _ in range(times):
                before, self._time = self._time, self._time + HOUR
                new = {name: self._rng.randrange(1, 9) for name in ("whitefly", "thrips")}
                is_doubted = outbox.state_of(session).last_seq and self._rng.random() < 0.1
                changes = [Adjustment(before, "thrips", -1, False, Reason.WITHDRAWN)] * is_doubted
                tally = Tally(new, new, dict.fromkeys(new, 0), changes)
                row = CaptureRow(time=self._time, watched_from=before, quality=Quality.GOOD)
                row.source = row.model = row.digest = "simulated"
                add_counts(row, tally)
                session.add(row)
                report_capture(session, self.config.trap, row, tally)
        self.publisher.wake()

    @property
    def photos(self):
        with self.database.connection() as connection:
            return history.photos_between(connection, now() - 9000 * HOUR, now())

    def _status(self):
        with self.database.connection() as connection:
            return status_of(self.config, connection, None)
