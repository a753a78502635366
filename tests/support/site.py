"""A trap's folder, worked through the real `trapctl`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from scripts.loopback import wait_for

TRAPCTL = str(Path(sys.executable).with_name("trapctl"))
SIMULATED = '[camera]\nsource = "simulated"\n'
FOLDER = '[camera]\nsource = "folder"\nfolder = "photos"\n'
EVERY_SECOND = '[schedule]\nevery = "1s"\n'
SELDOM = '[schedule]\nevery = "300d"\n'


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.photos = folder / "photos"
        self.storage = folder / "data"
        self.env = {k: v for k, v in os.environ.items() if k != "TRAPWATCH_CONFIG"}
        self._daemons = []
        self.photos.mkdir()
        self.configure(SIMULATED)

    def configure(self, *sections, kind="sticky", trap=""):
        (self.folder / "trapwatch.toml").write_text(
            f'[trap]\nid = "north-3"\nkind = "{kind}"\ntimezone = "Europe/Amsterdam"\n{trap}\n'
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

    def start(self):
        starts = self.log.count("is running")
        with (self.folder / "log").open("a") as log:
            daemon = subprocess.Popen([TRAPCTL, "run"], cwd=self.folder, env=self.env, stderr=log)
        self._daemons.append(daemon)
        wait_for(lambda: self.log.count("is running") > starts or daemon.poll(), "the daemon")
        assert daemon.poll() is None, self.log
        return daemon

    def wait_for_log(self, text, times=1):
        wait_for(lambda: self.log.count(text) >= times, f"{text!r} in the log", 30)

    @property
    def log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    def close(self):
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()
        print(self.log)  # shown if the test has failed
