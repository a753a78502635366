"""A trap's folder, worked through the real `trapctl`."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from zoneinfo import ZoneInfo

from scripts.loopback import TRAPCTL, wait_for
from tests.support.processes import family

SIMULATED = '[camera]\nsource = "simulated"\n'
FOLDER = '[camera]\nsource = "folder"\nfolder = "photos"\n'
EVERY_SECOND = '[schedule]\nevery = "1s"\n'
SELDOM = '[schedule]\nevery = "300d"\n'


def mqtt(url, *settings):
    return "\n".join(["[mqtt]", f'url = "{url}"', *settings])


class Site:
    command, ready = ("run",), "is running"
    zone = ZoneInfo("Europe/Amsterdam")

    def __init__(self, folder):
        self.folder = folder
        self.photos = folder / "photos"
        self.storage = folder / "data"
        self.env = {k: v for k, v in os.environ.items() if k != "TRAPWATCH_CONFIG"}
        self.daemons = []
        self.photos.mkdir()
        self.configure(SIMULATED)

    def configure(self, *sections, kind="sticky", trap=""):
        (self.folder / "trapwatch.toml").write_text(
            f'[trap]\nid = "north-3"\nkind = "{kind}"\ntimezone = "{self.zone}"\n{trap}\n'
            '[storage]\ndir = "data"\n' + "\n".join(sections)
        )

    def run(self, *arguments, status=0):
        done = subprocess.run(
            [TRAPCTL, *arguments], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        done = self.run(*arguments, "--json", status=status)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def status(self):
        return self.json("status", status=None)

    def launch(self):
        with (self.folder / "log").open("a") as log:
            daemon = subprocess.Popen(
                [TRAPCTL, *self.command], cwd=self.folder, env=self.env, stderr=log
            )
        self.daemons.append(daemon)
        return daemon

    def start(self):
        starts = self.log.count(self.ready)
        daemon = self.launch()
        wait_for(lambda: self.log.count(self.ready) > starts or daemon.poll(), "the daemon")
        assert daemon.poll() is None, self.log
        return daemon

    def wait_for_log(self, text, times=1):
        wait_for(lambda: self.log.count(text) >= times, f"{text!r} in the log", 30)

    @property
    def log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    def kill(self, with_children=False):
        while self.daemons:
            daemon = self.daemons.pop()
            for child in family(daemon.pid)[1:] if with_children else []:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
            daemon.kill()
            daemon.wait()

    def close(self):
        self.kill()
        print(self.log)  # shown if the test has failed
