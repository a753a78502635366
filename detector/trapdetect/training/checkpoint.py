"""A run's state on disk, as safetensors, from which it goes on after any interruption."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from trapdetect.errors import DatasetError


@dataclass
class History:
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # one for each step
    probes: list[tuple[int, float]] = field(default_factory=list)  # a step, and the mAP50 then

    @property
    def steps(self) -> int:
        return len(self.losses)


@dataclass(frozen=True)
class Checkpoint:
    settings: dict[str, Any]
    history: History
    parts: dict[str, dict[str, Tensor]]

    def save(self, file: Path) -> None:
        tensors = {
            f"{part}/{name}": tensor.contiguous()
            for part, named in self.parts.items()
            for name, tensor in named.items()
        }
        notes = {"settings": json.dumps(self.settings), "history": json.dumps(asdict(self.history))}
        partial = file.with_suffix(".partial")
        save_file(tensors, partial, notes)
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(file)

    @classmethod
    def load(cls, file: Path, settings: dict[str, Any]) -> Self | None:
        """The checkpoint of a run with these settings, or None if there is no file."""
        if not file.exists():
            return None
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with safe_open(file, "pt") as stored:
                notes = {key: json.loads(text) for key, text in stored.metadata().items()}
                for key in stored.keys():  # noqa: SIM118 (it is not a dict)
                    part, name = key.split("/")
                    parts[part][name] = stored.get_tensor(key)
        except SafetensorError as error:
            raise DatasetError(f"{file} is damaged ({error}); delete it to start again") from None
        if changed := [key for key in settings if settings[key] != notes["settings"].get(key)]:
            raise DatasetError(
                f"{file} is from a run with other {' and '.join(changed)}; use a new folder"
            )
        return cls(settings, History(**notes["history"]), parts)
