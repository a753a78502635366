"""What a user gets: an install from git and the demo."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scenes import only_flies
from trapd.agronomy.report import add_up
from trapd.service.wording import describe_counts

ROOT = Path(__file__).parents[1]


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_from_a_git_url_works_outside_the_checkout_without_torch(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"
    run(*pip, "install", "--no-compile", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
    assert list(tmp_path.glob("venv/lib/*/site-packages/trapd/web/templates/farm.html"))
    trapctl = tmp_path / "venv/bin/trapctl"
    run(trapctl, "init", "--camera", "simulated", cwd=tmp_path)
    assert json.loads(run(trapctl, "capture", "--json", cwd=tmp_path))["undated"] == only_flies(2)


def test_the_demo_on_real_cards_delivers_each_in_full(data, detector, tmp_path):
    for photo in sorted((data / "yellow-cards/val").glob("*.jpg"))[::8]:
        shutil.copy(photo, tmp_path)
    counts = [detector.detect(photo).counts for photo in tmp_path.glob("*.jpg")]
    shown = run(sys.executable, "-m", "scripts.demo", tmp_path)
    assert f"subscriber  {len(counts)} summaries, {describe_counts(add_up(counts))}" in shown
    assert ("SQLite agree" in shown, "all well" in shown, "shows 6 traps" in shown) == (True,) * 3
