from datetime import UTC, datetime

import cv2

from tests.support.scenes import card, flies
from tests.support.site import FOLDER, SELDOM, SIMULATED, mqtt
from trapd.devices.jpeg import encode


def states(site, status):
    found = site.json("doctor", status=status)
    assert all(finding["fix"] for finding in found.values() if finding["state"] == "failed")
    return found, {name for name, finding in found.items() if finding["state"] == "failed"}


def test_a_sound_trap_passes_with_or_without_its_daemon_and_stores_nothing(
    site, world, farm, broker
):
    site.env["GPIOZERO_PIN_FACTORY"] = "mock"
    site.configure(SIMULATED, SELDOM, mqtt(broker.url), "[photo_light]\npin = 4\nwarm_up = '0s'")
    checked = "camera", "focus", "lamp", "clock", "disk", "database", "model", "broker"
    found, _ = states(site, 0)
    assert {found[name]["state"] for name in checked} == {"ok"}
    assert (site.status()["captures"], farm.latest) == (0, {})
    site.start()
    site.wait_for_log("connected to")
    found, _ = states(site, 0)
    assert {found[name]["state"] for name in checked} == {"ok"}


def test_each_fault_is_named_with_its_fix(site, world, broker):
    world.misset_clock(datetime(1970, 1, 1, tzinfo=UTC))
    (site.photos / "1.jpg").write_bytes(encode(cv2.GaussianBlur(card(flies(9)), (0, 0), 9)))
    site.configure(FOLDER, mqtt(broker.url), '[sensor]\nname = "sht4x"', "[solar]")
    found, failed = states(site, 1)
    assert failed == {"focus", "clock", "sensor", "power", "broker"}
    assert "focus_mm" in found["focus"]["fix"]

    site.configure('[detector]\nmodel = "gone.onnx"', "[photo_light]\npin = 4")
    (site.storage / "trapwatch.db").write_bytes(b"x" * 5000)
    assert states(site, 1)[1] == {"database", "model", "camera", "lamp", "clock"}
