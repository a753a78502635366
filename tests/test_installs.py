"""What a user gets: a wheel, an install from git and the demo."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scenes import jpeg, only_flies
from trapd.agronomy.report import add_up
from trapd.service.wording import describe_counts

ROOT = Path(__file__).parents[1]


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_and_a_git_url_each_work_outside_the_checkout_without_torch(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, trapctl = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/trapctl"
    (tmp_path / "card.jpg").write_bytes(jpeg(7))
    for number, source in enumerate([next(tmp_path.glob("*.whl")), f"git+{ROOT.as_uri()}"]):
        run(pip, "install", "--no-compile", source, cwd=tmp_path)
        found = json.loads(run(trapctl, "detect", "card.jpg", "--json", cwd=tmp_path))
        assert found["counts"] == only_flies(7)
        configured = trapctl, "--config", tmp_path / f"{number}/trap.toml"
        run(*configured, "init", "--camera", "simulated", cwd=tmp_path)
        assert json.loads(run(*configured, "capture", "--json", cwd=tmp_path))["seq"] == 1
        assert "torch" not in run(pip, "list")
        run(pip, "uninstall", "--yes", "trapwatch")


def test_the_demo_on_real_cards_delivers_each_in_full(data, detector):
    folder = data / "yellow-cards/val"
    counts = [detector.detect(photo).counts for photo in folder.glob("*.jpg")]
    shown = run(sys.executable, "-m", "scripts.demo", folder)
    assert f"subscriber  {len(counts)} summaries, {describe_counts(add_up(counts))}" in shown
    assert ("SQLite agree" in shown, "all well" in shown, "shows 6 traps" in shown) == (True,) * 3
