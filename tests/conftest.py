import os
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from scripts.loopback import Mosquitto, Subscriber
from tests.support.fake_world import World
from tests.support.site import SELDOM, SIMULATED, Site, mqtt
from trapdetect import Detector

os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # the tests import torch before the trainer can set it
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("TRAPWATCH_DATA"):
        pytest.skip("needs real photographs: set TRAPWATCH_DATA")
    return Path(os.environ["TRAPWATCH_DATA"]).resolve()


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture
def world(site):
    return World(site)


@pytest.fixture
def farm(site, broker):
    """A subscriber, on a running broker that `site` is set up to publish to."""
    broker.start()
    site.configure(SIMULATED, SELDOM, mqtt(broker.url))
    with closing(Subscriber(broker)) as subscriber:
        yield subscriber


@pytest.fixture
def broker(tmp_path_factory):
    """Not started, so that a test can choose when and how."""
    with closing(Mosquitto(tmp_path_factory.mktemp("broker"))) as broker:
        yield broker
