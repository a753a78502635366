"""What the trainer and the exporter need from an architecture."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from torch import Tensor, nn

from trapdetect.close_ups import CloseUps
from trapdetect.lighting import PAPER
from trapdetect.tiling import Tiling

# A network's input is (byte - INPUT_ZERO) * INPUT_SCALE, so its zero padding is bare card.
INPUT_ZERO = PAPER
INPUT_SCALE = 1 / 64


class Targets(NamedTuple):
    """A batch's labels, padded to one length with boxes of no area whose class is `IGNORE`."""

    boxes: Tensor  # batch, labels, 4
    class_ids: Tensor  # batch, labels
    unsaid: Tensor  # batch, classes: the label that each may hide under; its own, if it cannot


class ClassRows(NamedTuple):
    """A layer's outputs come in groups: some that all classes share, then one for each class."""

    groups: int
    shared: int


class Channels(NamedTuple):
    """Features that some blocks add into, through batch norm and ReLU, and others convolve."""

    writers: Sequence[nn.Module]
    readers: Sequence[nn.Module]


class Network(nn.Module, ABC):
    """An architecture owns its decoding and its loss, anchors included.

    The exported graph ends with `decode`, so the runtime needs to know nothing of either.
    """

    tiling: ClassVar[Tiling]
    close_ups: ClassVar[CloseUps | None] = None  # if it takes a second look
    crop: ClassVar[int]  # the side of a training crop
    partial_labels: ClassVar[bool] = False  # its loss heeds `Targets.unsaid`
    int8_from: ClassVar[str] = ""  # the first layer to quantise, where earlier ones cannot bear it

    @abstractmethod
    def __init__(self, classes: int) -> None:
        super().__init__()

    @classmethod
    def shaped_for(cls, tensors: Mapping[str, Tensor], classes: int) -> Self:
        """An untrained network that these weights fit, where an architecture comes in sizes."""
        return cls(classes)

    @abstractmethod
    def forward(self, images: Tensor) -> list[Tensor]:
        """The raw output maps and, in training, whatever else the loss needs."""

    @abstractmethod
    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (batch, candidates, 4) in input pixels and scores (batch, candidates, classes)."""

    @abstractmethod
    def loss(self, maps: list[Tensor], targets: Targets) -> Tensor: ...

    @abstractmethod
    def class_layers(self) -> dict[str, ClassRows]:
        """The layers whose outputs depend on the classes, by name."""

    def reconsider(self, close_ups: Tensor, boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Better boxes and scores for some that `decode` gave."""
        return boxes, scores

    def disagreement(self, originals: Tensor, pupils_maps: list[Tensor]) -> Tensor:
        """A loss for a pupil that saw these images softened, and should score them as this does.

        Labels alone teach that what is blurred is less likely an insect, so counts would sag
        with the focus. The teacher is the pupil's moving average (Tarvainen and Valpola, 2017).
        """
        return originals.new_zeros(())

    def shared_channels(self) -> list[Channels]:
        """Those whose ranges may be evened out for INT8."""
        return []

    def later_layers(self) -> tuple[str, ...]:
        """The prefixes of those that weights from earlier releases lack."""
        return ()

    def pretrained_layers(self) -> list[nn.Module]:
        """Those that come from ImageNet, and so learn more slowly."""
        return []

    def early_layers(self) -> list[nn.Module]:
        """What a recipe may freeze at first."""
        return []
