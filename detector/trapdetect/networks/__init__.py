"""The architectures that the trainer knows."""

from trapdetect.networks.base import Network
from trapdetect.networks.compact import Compact

ARCHITECTURES: dict[str, type[Network]] = {"compact": Compact}

__all__ = ["ARCHITECTURES", "Network"]
