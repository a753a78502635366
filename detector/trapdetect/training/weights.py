"""Float weights, as safetensors: kept after a run, and taken up by the next."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from trapdetect.choices import Architecture
from trapdetect.datasets.labels import OTHER_INSECT
from trapdetect.description import METADATA_KEY, Description
from trapdetect.errors import ModelError
from trapdetect.networks import ARCHITECTURES, Network
from trapdetect.runtime import BUNDLED, bundled_models

_IMAGENET = "timm/efficientnet_b2.ra_in1k"
_HUB_FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    architecture: Architecture
    tensors: dict[str, Tensor]
    description: Description | None  # the earliest files have none

    @classmethod
    def load(cls, source: str) -> Self:
        """From a bundled model's name, a weights file, or the model file beside one."""
        file = BUNDLED / f"{source}.onnx" if source in bundled_models() else Path(source)
        if file.suffix == ".onnx":
            file = file.with_name(f"{file.stem.removesuffix('-fp32')}.safetensors")
        tensors, notes = _read(file)
        with torch.device("meta"):
            fits = (name for name, make in ARCHITECTURES.items() if _fit(make(1), tensors))
            if (architecture := next(fits, None)) is None:
                raise ModelError(f"{file} does not hold the weights of any of our architectures")
        described = notes.get(METADATA_KEY)
        return cls(architecture, tensors, Description.from_json(described) if described else None)

    def network_for(self, classes: tuple[str, ...]) -> Network:
        """A class keeps its own outputs if it had any, and otherwise starts as any other insect."""
        network = ARCHITECTURES[self.architecture].shaped_for(self.tensors, len(classes))
        known = self.description.classes if self.description else ()
        state = network.state_dict() | self.tensors
        for name, (groups, shared) in network.class_layers().items():
            for key in {f"{name}.weight", f"{name}.bias"} & self.tensors.keys():
                old = torch.unflatten(state[key], 0, (groups, -1))
                own = dict(zip(known, old[:, shared:].unbind(1), strict=False))
                rows = [own.get(c, own.get(OTHER_INSECT, old[:, shared:].mean(1))) for c in classes]
                state[key] = torch.cat([old[:, :shared], torch.stack(rows, 1)], 1).flatten(0, 1)
        try:
            network.load_state_dict(state)
        except RuntimeError:
            raise ModelError(f"these weights do not fit {self.architecture}") from None
        return network


def _fit(network: Network, tensors: dict[str, Tensor]) -> bool:
    unmatched = network.state_dict().keys() ^ tensors.keys()
    return all(key.startswith(network.later_layers()) for key in unmatched)


def save_weights(network: Network, description: Description, file: Path) -> None:
    tensors = {key: value.contiguous() for key, value in network.state_dict().items()}
    save_file(tensors, file, {METADATA_KEY: description.to_json()})


def imagenet_weights(local: Path | None) -> dict[str, Tensor]:
    """EfficientNet-B2's, from a file or folder, or else from the Hugging Face hub."""
    if local:
        return _read(local / _HUB_FILE if local.is_dir() else local)[0]
    from huggingface_hub import hf_hub_download

    try:
        return _read(Path(hf_hub_download(_IMAGENET, _HUB_FILE)))[0]
    except Exception as error:  # the hub's client has no base class for its errors
        raise ModelError(
            f"cannot fetch {_IMAGENET} ({type(error).__name__}); download its {_HUB_FILE} from "
            "huggingface.co, and give it with --backbone"
        ) from None


def _read(file: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    if not file.is_file():
        raise ModelError(f"there are no weights at {file}")
    try:
        with safe_open(file, "pt") as stored:
            names = stored.keys()
            return {name: stored.get_tensor(name) for name in names}, stored.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"{file} is damaged, or not a safetensors file ({error}); pickles are never loaded"
        ) from None
