"""On PYTHONPATH, this gives the daemon and its worker the clock and hardware in $WORLD.

`clock.json` there holds `wall` and `uptime` (seconds added to each), `synchronised` and `boot`.
`sys/` stands for /sys, `boot/` for the boot partition, and any module for the real one.
"""

import json
import os
import sys
import time
from datetime import datetime, timedelta
from importlib.machinery import PathFinder
from pathlib import Path

WORLD = Path(os.environ["WORLD"])


def setting(name):
    return json.loads((WORLD / "clock.json").read_text())[name]


class Shifted(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + timedelta(seconds=setting("wall"))

    combine = datetime.combine


PATCHES = {
    "trapd.days": {"datetime": Shifted},
    "apscheduler.schedulers.base": {"datetime": Shifted},
    "trapd.devices.board": {"SYS": WORLD / "sys"},
    "trapd.devices.clock": {
        "uptime": lambda: time.monotonic() + setting("uptime"),
        "is_synchronised": lambda: setting("synchronised"),
        "_BOOT_ID": WORLD / "boot_id",
    },
    "trapd.service.solar": {"STAY_UP_FILE": WORLD / "boot/trapwatch-stay-up", "_SETTLED": 0.5},
    "trapd.service.daemon": {"_TICK": 0.2},
    "trapd.service.watchdog": {"LONGEST_STEP": int(os.environ.get("LONGEST_STEP", 900))},
}


class Patcher:
    """Patches each module as it is imported, so that no process loads more than it would."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name not in PATCHES:
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_patch(module):
            load(module)
            vars(module).update(PATCHES[name])

        spec.loader.exec_module = load_and_patch
        return spec


sys.meta_path.insert(0, Patcher)
sys.path.insert(0, str(WORLD))
