import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from scripts.loopback import HOST, Subscriber, wait_for
from tests.support.site import SELDOM, SIMULATED, TRAPCTL, Site, mqtt

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("name", "solar"), [("", False), ("", True), ("-hub", False)])
def test_systemd_accepts_the_unit_and_finds_it_little_exposed(tmp_path, name, solar):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    text = (ROOT / f"systemd/trapwatch{name}.service").read_text().replace("/usr/local", sys.prefix)
    unit = tmp_path / "trapwatch.service"
    unit.write_text(text + solar * (ROOT / "deploy/solar/solar.conf").read_text())
    for check in (
        ("verify", "--recursive-errors=no"),
        ("security", "--offline=true", "--threshold=30"),
    ):
        subprocess.run(["systemd-analyze", *check, unit], check=True)


def test_the_install_script_explains_itself_and_refuses_a_typo():
    def install(option):
        return subprocess.run([ROOT / "deploy/install.sh", option], capture_output=True, text=True)

    assert "--uninstall" in install("--help").stdout
    assert (install("--uninstal").returncode, "no option" in install("--soler").stderr) == (1, True)


@pytest.fixture
def example_broker(broker):
    """As deploy/mosquitto has it, but for its folder and its port."""
    authority, folder = trustme.CA(), broker.folder
    authority.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "certs").mkdir()
    own = authority.issue_cert(HOST)
    own.cert_chain_pems[0].write_to_path(folder / "certs/server.pem")
    own.private_key_pem.write_to_path(folder / "certs/server.key")
    (folder / "passwords").touch()
    for user in "farm", "north-3", "south-1":
        subprocess.run(
            ["mosquitto_passwd", "-b", folder / "passwords", user, "hunter2"], check=True
        )
    shutil.copy(ROOT / "deploy/mosquitto/trapwatch.acl", folder)
    settings = (ROOT / "deploy/mosquitto/trapwatch.conf").read_text()
    broker.start(settings.replace("listener 8883", "").replace("/etc/mosquitto", str(folder)))
    return broker


def logged_in(broker, user):
    def log_in(client):
        client.tls_set(str(broker.folder / "ca.pem"))
        client.username_pw_set(user, "hunter2")

    return closing(Subscriber(broker, log_in, user))


def configure(site, broker, *settings):
    url = f"mqtts://{HOST}:{broker.port}"
    site.configure(SIMULATED, SELDOM, mqtt(url, 'username = "north-3"', *settings))


def test_the_example_broker_confines_each_trap_to_its_own_topics(site, example_broker):
    (site.folder / "trapwatch.mqtt-password").write_text("hunter2\r\n")
    site.env["CREDENTIALS_DIRECTORY"] = str(site.folder)
    configure(site, example_broker, f'ca_file = "{example_broker.folder}/ca.pem"')
    with logged_in(example_broker, "farm") as farm, logged_in(example_broker, "south-1") as other:
        site.start()
        wait_for(lambda: farm.summaries and "status" in farm.latest, "a summary")
        other.publish("trapwatch/north-3/summary", json.dumps(farm.summaries[0] | {"seq": 9}))
        other.publish("trapwatch/north-3/replay", "{}")
        other.publish("trapwatch/south-1/available", "its own")
        wait_for(lambda: farm.latest["available"] == "its own", "the other trap's own topic")
        assert (len(farm.summaries), "replay" in farm.latest, other.latest) == (1, False, {})
        farm.publish("trapwatch/north-3/replay", "{}")
        site.wait_for_log("asked for again")
    assert "hunter2" not in site.log + site.run("status").stdout + str(farm.latest)


@pytest.mark.parametrize(
    ("trusted", "password", "complaint"),
    [(False, "hunter2", "certificate verify failed"), (True, "wrong", "refuses the connection")],
)
def test_an_unknown_certificate_or_a_wrong_password_sends_nothing(
    site, example_broker, trusted, password, complaint
):
    (site.folder / "secret").write_text(password)
    authority = [f'ca_file = "{example_broker.folder}/ca.pem"'] * trusted
    configure(site, example_broker, 'password_file = "secret"', *authority)
    site.start()
    site.wait_for_log(complaint)
    site.wait_for_log("photo 1:")
    status = site.json("status", status=1)
    assert (status["outbox"], complaint in status["problems"][0]) == (1, True)


def test_two_users_of_the_group_share_the_trap_with_or_without_the_daemon():
    def as_user(uid, *arguments):
        options = {"user": uid, "group": uid, "extra_groups": [61000], "umask": 0o022}
        return subprocess.Popen([TRAPCTL, *arguments], cwd=site.folder, **options)

    with tempfile.TemporaryDirectory() as folder, closing(Site(Path(folder))) as site:
        site.folder.chmod(0o755)
        site.configure(SIMULATED, SELDOM)
        site.storage.mkdir()
        try:
            os.chown(site.storage, 61001, 61000)
            assert as_user(61002, "--version").wait() == 0
        except PermissionError:
            pytest.skip("needs root, and a checkout that other users can read")
        site.storage.chmod(0o2770)
        assert as_user(61002, "capture").wait() == 0
        site.daemons.append(daemon := as_user(61001, "run"))
        wait_for((site.storage / "control.sock").exists, "the daemon")
        assert [as_user(61002, command).wait() for command in ("capture", "status")] == [0, 0]
        daemon.terminate()
        assert [daemon.wait(), as_user(61002, "counts").wait()] == [0, 0]
        assert len(list(site.storage.glob("photos/*/*"))) == 2
