"""The real daemon and worker, with a fake camera."""

import socket
from contextlib import suppress

import cv2
import numpy as np
import pytest

from scripts.loopback import wait_for
from tests.support import processes
from tests.support.scenes import card, flies, only_flies, with_leaf
from tests.support.site import EVERY_SECOND, FOLDER, SELDOM
from trapd.devices.jpeg import encode
from trapd.devices.simulated.drawing import Insect
from trapd.service.control import ask_daemon
from trapd.service.requests import Capture

PI_CAMERA = "[camera]\nresolution = [640, 480]\n"


def test_a_capture_that_never_returns_is_killed_and_retried_and_leaks_nothing(site, world):
    world.plug_in_pi_camera()
    site.configure(PI_CAMERA + 'timeout = "3s"', SELDOM)
    hang = world.write("hang", "")
    pid = site.start().pid
    site.wait_for_log("hung for 3s, and was killed")
    memory = processes.megabytes(pid)
    assert "hung" in site.run("capture", status=1).stderr
    assert (processes.family(pid), processes.megabytes(pid) < memory + 5) == ([pid], True)
    assert "hung" in site.status()["problems"][0]
    hang.unlink()
    world.pass_time(minutes=1)
    site.wait_for_log("photo 1:")


def test_a_worker_that_hangs_does_not_outlive_the_daemon(site, world):
    world.plug_in_pi_camera()
    world.write("hang", "")
    site.configure(PI_CAMERA, SELDOM)
    pid = site.start().pid
    wait_for((world.folder / "hanging").exists, "the camera to hang")
    _, worker = processes.family(pid)
    site.kill()
    wait_for(lambda: not processes.figure(worker, "VmRSS"), "the worker to end", 10)


def test_the_watchdog_is_fed_only_while_work_moves_on(site, world):
    world.plug_in_pi_camera()
    site.configure(PI_CAMERA, EVERY_SECOND)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        address = "@" + systemd.getsockname()[1:].decode()
        site.env |= {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "3000000", "LONGEST_STEP": "3"}
        site.launch()
        systemd.settimeout(60)
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        world.write("hang", "")
        systemd.settimeout(1.5)
        with suppress(TimeoutError):
            for _ in range(300):
                systemd.recv(99)
        site.wait_for_log("a capture is stuck; the watchdog is no longer fed")
        with pytest.raises(TimeoutError):
            systemd.recv(99)


def test_bad_weather_a_bump_a_slug_and_an_unannounced_card_through_the_real_daemon(site):
    first = card(flies(12))
    slug = Insect(1, 1900, 1450, 230, 0.3)
    scenes = [
        (first, "good"),
        (first // 20, "dark"),
        (first // 5 + 185, "fogged"),
        (cv2.GaussianBlur(first, (0, 0), 9), "blurred"),
        (with_leaf(first, 0.7), "covered"),
        ((first * (0.9, 0.6, 0.7)).astype(np.uint8), "good"),
        (np.roll(first, (40, 70), axis=(0, 1)), "good"),
        (card([*flies(12), slug]), "good"),
        *[(first, "good")] * 4,
        (card(flies(5, seed=4)), "good"),
    ]
    for number, (pixels, _) in enumerate(scenes):
        (site.photos / f"{number}.jpg").write_bytes(encode(pixels))
    site.configure(FOLDER, SELDOM)
    site.start()
    site.wait_for_log("photo 1:")
    for _, quality in scenes[1:]:
        summary = ask_daemon(site.storage, Capture()).summary
        assert (summary.quality, summary.new is None) == (quality, quality != "good")
    rows = site.json("counts", "--by", "card")["rows"]
    assert [row["catch"] for row in rows] == [only_flies(12), only_flies(5)]
