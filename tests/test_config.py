import re
from datetime import timedelta
from pathlib import Path

import pytest

from trapd.config import load_config
from trapd.config.loading import parse_config
from trapd.errors import ConfigError

TRAP = '[trap]\nid = "north-3"\nkind = "sticky"\ntimezone = "Europe/Amsterdam"\n'
BASE = '[storage]\ndir = "data"\n' + TRAP
FILE = Path("/etc/farm/trap.toml")


def test_defaults_and_paths_relative_to_the_file():
    config = parse_config(BASE + '[detector]\nmodel = "mine.onnx"', FILE)
    assert (config.storage.dir, config.model) == (Path("/etc/farm/data"), "/etc/farm/mine.onnx")
    assert (config.camera.source, config.mqtt) == ("picamera2", None)
    assert config.timetable.every == timedelta(hours=1)


def test_a_file_from_windows_with_other_letter_case_reads_the_same(tmp_path):
    typed = BASE.replace("sticky", "Light Sheet").replace("Europe/Amsterdam", "europe/amsterdam")
    (tmp_path / "a.toml").write_text(
        typed + '[schedule]\nevery = "2 Min"', "utf-8-sig", newline="\r\n"
    )
    clean = BASE.replace("sticky", "light-sheet") + '[schedule]\nevery = "2m"'
    assert load_config(tmp_path / "a.toml") == parse_config(clean, tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("text", "key", "fix"),
    [
        (TRAP, "storage is missing", 'dir = "/var/lib/trapwatch"'),
        (BASE + '[schedule]\nevry = "1h"', "schedule.evry", 'did you mean "every"'),
        (BASE + '[shedule]\nevery = "1h"', "shedule", 'did you mean "schedule"'),
        (BASE + 'every = "1h"', "trap.every", "move it under [schedule]"),
        (BASE + "[schedule]\nevery = 60", "schedule.every", '"15m"'),
        (BASE + '[schedule]\nevery = "0s"', "schedule.every", '"1s"'),
        (BASE + '[schedule]\nat = ["25:00"]', "schedule.at", '"06:30"'),
        (BASE + '[schedule]\ncron = "0 0 31 2 *"', "schedule.cron", "minute, hour"),
        (BASE + '[schedule]\nevery = "1h"\nat = "06:00"', "schedule", "keep one"),
        (BASE + '[schedule]\nfrom = "06:00"', "from and until", "set both"),
        (BASE + "[lamp]\npin = 17", "[lamp]", "trap.latitude"),
        (BASE + "[lamp]\npin = 40", "lamp.pin", "27"),
        (BASE + '[camera]\nsource = "webcam"', "camera.source", "'usb'"),
        (BASE + '[camera]\nsource = "folder"', "camera", 'folder = "PATH"'),
        (BASE + "[camera]\nregion = [0.5, 0, 0.2, 1]", "region", "[left, top, right, bottom]"),
        (BASE + '[mqtt]\nurl = "farm.local"', "mqtt.url", "mqtt://farm.local"),
        (BASE + '[mqtt]\nurl = "mqtt://a"\nca_file = "ca.pem"', "mqtt", "mqtts://"),
        (BASE.replace("north-3", "north/#"), "trap.id", '"north-3"'),
        (BASE.replace("Amsterdam", "Amsterdm"), "trap.timezone", '"Europe/Amsterdam"'),
        (BASE + "id = north", "line 7", "quotes"),
        (BASE + "x = " + "[" * 5000, "nests too deeply", "flat list"),
    ],
    ids=lambda value: value[-25:],
)
def test_an_error_names_the_key_and_the_fix(text, key, fix):
    with pytest.raises(ConfigError, match=f"trap.toml.*{re.escape(key)}.*{re.escape(fix)}"):
        parse_config(text, FILE)


@pytest.mark.parametrize(
    "mqtt",
    [
        'url = "mqtt://me:hunter2@farm"',
        'url = "mqtt://me:hunter2"',
        'url = "mqtt://farm"\npasword = "hunter2"',
        'url = "mqtt://farm"\npassword = "hunter2"',
    ],
)
def test_an_error_never_shows_a_password(mqtt):
    with pytest.raises(ConfigError) as raised:
        parse_config(f"{BASE}[mqtt]\n{mqtt}", FILE)
    assert "hunter2" not in str(raised.value)


def test_init_writes_a_config_whose_every_example_works_and_never_overwrites(site):
    arguments = "--config", "new.toml", "init", "--id", "a", "--camera", "folder"
    site.run(*arguments)
    text = (site.folder / "new.toml").read_text()
    everything = parse_config(re.sub(r"(?m)^# (\[+\w+\]|\w+ = )", r"\1", text), FILE)
    assert (everything.lamp.pin, everything.mqtt.url.port, everything.trap.id) == (17, 8883, "a")
    assert "exists already" in site.run(*arguments, status=1).stderr
