"""Finds a model file and runs it with onnxruntime."""

import hashlib
import os
from pathlib import Path

import onnxruntime

from trapdetect.description import METADATA_KEY, Description
from trapdetect.errors import ModelError
from trapdetect.lighting import Pixels
from trapdetect.tiling import Candidates

BUNDLED = Path(__file__).parent / "models"
MAX_MODEL_BYTES = 500_000_000


def bundled_models() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.onnx"))


class Model:
    def __init__(self, name_or_file: str | os.PathLike[str], threads: int | None = None) -> None:
        path = _locate(os.fspath(name_or_file))
        try:
            content = path.read_bytes()
            self._session = _open(content, threads)
            metadata = self._session.get_modelmeta().custom_metadata_map
            if METADATA_KEY not in metadata:
                raise ModelError("it is an ONNX file, but not one that `trapctl train` made")
            self.description = Description.from_json(metadata[METADATA_KEY])
        except (OSError, ModelError) as error:
            raise ModelError(f"cannot use the model {path}: {error}") from None
        self.identity = f"{self.description.name}@{hashlib.sha256(content).hexdigest()[:12]}"

    def candidates(self, tile: Pixels, min_score: float) -> Candidates:
        (boxes,), (scores,) = self._session.run(["boxes", "scores"], {"pixels": tile[None]})
        likely = scores.max(axis=1) >= min_score
        return boxes[likely], scores[likely]


def _locate(name: str) -> Path:
    if name in bundled_models():
        return BUNDLED / f"{name}.onnx"
    if not os.path.isfile(name):
        raise ModelError(
            f"no model {name!r}: give an .onnx file or one of {', '.join(bundled_models())}"
        )
    if os.path.getsize(name) > MAX_MODEL_BYTES:
        raise ModelError(f"{name} is over the limit of {MAX_MODEL_BYTES // 10**6} MB for a model")
    return Path(name)


def _open(content: bytes, threads: int | None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or os.cpu_count()  # at 0 it would pin them to cores
    options.log_severity_level = 4  # failures reach us as exceptions
    options.enable_mem_pattern = False  # it would hold a second copy of the working memory
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # it drains a battery
    try:
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception:  # onnxruntime's errors share no narrower base
        raise ModelError("it is damaged, or not an ONNX file") from None
