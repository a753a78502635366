"""One trap or a hub's many, behind one face, so that commands and pages are written once."""

from typing import TYPE_CHECKING

from trapd.config import Config
from trapd.farm.base import Farm
from trapd.farm.lone import LoneTrap

if TYPE_CHECKING:
    from trapd.config.hub import HubConfig


def farm_of(config: "Config | HubConfig") -> Farm:
    if isinstance(config, Config):
        return LoneTrap(config)
    from trapd.farm.many import HubFarm

    return HubFarm(config)
