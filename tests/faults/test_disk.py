"""A really full file system, where this user may mount one."""

import os
import subprocess
from contextlib import suppress

import pytest

from scripts.loopback import wait_for
from tests.support.site import SELDOM, SIMULATED


@pytest.fixture
def small_disk(site):
    site.storage.mkdir()
    mount = "mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", site.storage
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield
    site.kill()
    subprocess.run(["umount", "--lazy", site.storage], check=True)


def fill(path, leaving=0):
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    os.truncate(path, path.stat().st_size - leaving)


def kept(site, summaries):
    return [bool(s["photo"]) and (site.storage / s["photo"]).exists() for s in summaries]


@pytest.mark.usefixtures("small_disk")
def test_photos_go_by_worth_and_age_and_counts_never_do(site, farm):
    site.start()
    wait_for(lambda: farm.summaries, "the first summary")
    taken = [farm.summaries[0], site.json("capture"), site.json("capture")]
    site.run("reviewed", site.storage / taken[0]["photo"])
    for summary in taken:  # as large as a real camera's, against this small disk
        (site.storage / summary["photo"]).write_bytes(bytes(6_000_000))

    for free, wanted in (15, [True, False, True]), (8, [True, False, False]):
        fill(site.storage / "other", leaving=free * 10**6)
        site.run("card", "new")
        assert site.json("capture")["photo"]
        assert kept(site, taken) == wanted

    fill(site.storage / "other")
    last = site.json("capture")
    assert (kept(site, [*taken, last]), bool(last["present"])) == ([False] * 4, True)
    assert "disk is nearly full" in site.status()["problems"][-1]

    (site.storage / "other").unlink()
    again = site.json("capture")
    assert again["photo"]
    wait_for(lambda: again in farm.summaries, "the summary")
    assert farm.totals == site.json("counts")["totals"]


@pytest.mark.usefixtures("small_disk")
def test_with_no_byte_left_it_starts_counts_on_its_reserve_and_outlasts_that_too(site):
    site.configure(SIMULATED, SELDOM)
    site.run("capture")
    fill(site.storage / "other")
    daemon = site.start()
    assert site.json("capture")["photo"] is None
    for _ in range(2):
        fill(site.storage / "other")
        refusal = site.run("capture", status=None).stderr
    assert "full" in refusal
    (site.storage / "other").unlink()
    assert site.json("capture")["seq"] == site.status()["captures"]
    assert daemon.poll() is None


def test_photos_past_their_age_go_but_never_by_a_wrong_clock(site, world):
    config = site.folder / "trapwatch.toml"
    config.write_text(config.read_text().replace('"data"', '"data"\nkeep_photos = "7d"'))
    taken = [site.json("capture")]
    world.pass_time(hours=1)
    taken.append(site.json("capture"))
    world.reboot()
    world.misset_clock(world.now.replace(year=2099))
    site.run("reviewed", site.storage / taken[1]["photo"])
    taken.append(site.json("capture"))
    assert kept(site, taken) == [True, True, True]
    world.synchronise()
    site.run("capture")
    world.pass_time(days=8)
    taken.append(site.json("capture"))
    assert kept(site, taken) == [False, True, False, True]
    assert site.status()["captures"] == 5
