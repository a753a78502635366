"""Fake time and hardware around the real daemon; `world/sitecustomize.py` applies them."""

import json
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

HERE = Path(__file__).parent


class World:
    def __init__(self, site, start=datetime(2027, 6, 1, 9, 20, tzinfo=UTC)):
        self.folder = site.folder / "world"
        self.folder.mkdir()
        self._true_offset, self._boots = start.timestamp() - time.time(), 0
        self._clock = {"wall": self._true_offset, "synchronised": True}
        self.reboot()
        site.env |= {"WORLD": str(self.folder), "PYTHONPATH": str(HERE / "world")}

    @property
    def now(self):
        """The true time, whatever the trap's clock says."""
        return datetime.now(UTC) + timedelta(seconds=self._true_offset)

    def reboot(self):
        self._boots += 1
        self.write("boot_id", f"boot-{self._boots}")
        self._set(uptime=20 - time.monotonic())

    def pass_time(self, **length):
        seconds = timedelta(**length).total_seconds()
        self._true_offset += seconds
        self._set(wall=self._clock["wall"] + seconds, uptime=self._clock["uptime"] + seconds)

    def misset_clock(self, to):
        self._set(wall=to.timestamp() - time.time(), synchronised=False)

    def synchronise(self):
        self._set(wall=self._true_offset, synchronised=True)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (partial := path.with_name(".partial")).write_text(f"{text}\n")
        return partial.replace(path)

    def plug_in_pi_camera(self):
        self.write("picamera2.py", (HERE / "fake_picamera2.py").read_text())

    def _set(self, **changes):
        self._clock |= changes
        self.write("clock.json", json.dumps(self._clock))
