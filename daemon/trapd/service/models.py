"""The models that are installed on a trap."""

from pathlib import Path

import numpy as np

from trapd.config import Config
from trapd.errors import TrapError
from trapd.store.files import write_whole
from trapd.text import is_plain_name
from trapdetect import Detector
from trapdetect.lighting import PAPER
from trapdetect.runtime import bundled_models


def installed_models(config: Config) -> list[Path]:
    return sorted(config.installed_model("*").parent.glob("*.onnx"))


def install_model(config: Config, file: Path, name: str, *, replace: bool) -> Path:
    if not is_plain_name(name):
        raise TrapError(f"{name!r} cannot name a model; give --name with letters, digits, - and _")
    if name in bundled_models():
        raise TrapError(f"{name} is a bundled model; give another name with --name")
    Detector(file.absolute()).find(np.full((64, 64, 3), PAPER, np.uint8))  # it must also run here
    content, target = file.read_bytes(), config.installed_model(name)
    if target.exists() and not replace and target.read_bytes() != content:
        raise TrapError(f"another model is installed as {name}; give --replace, or a new --name")
    write_whole(target, content, target.with_name("model.partial"))
    return target
