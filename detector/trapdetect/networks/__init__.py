"""The architectures that the trainer knows."""

from trapdetect.choices import Architecture
from trapdetect.networks.base import Network
from trapdetect.networks.compact import Compact
from trapdetect.networks.efficientnet_panet import EfficientNetPANet
from trapdetect.networks.yololite import YoloLite, YoloLiteCSG, YoloLiteSG

ARCHITECTURES: dict[Architecture, type[Network]] = {
    Architecture.COMPACT: Compact,
    Architecture.YOLOLITE: YoloLite,
    Architecture.YOLOLITE_SG: YoloLiteSG,
    Architecture.YOLOLITE_CSG: YoloLiteCSG,
    Architecture.EFFICIENTNET_PANET: EfficientNetPANet,
}

__all__ = ["ARCHITECTURES", "Network"]
