"""Finds a model file and runs it with onnxruntime."""

import hashlib
import os
from pathlib import Path

import numpy as np
import onnxruntime

from trapdetect.boxes import Floats
from trapdetect.checksum import CHECKSUM_KEY, matches
from trapdetect.description import METADATA_KEY, Description
from trapdetect.errors import ModelError
from trapdetect.lighting import Pixels
from trapdetect.tiling import Candidates

BUNDLED = Path(__file__).parent / "models"
MAX_MODEL_BYTES = 500_000_000

SECOND_INPUTS = "close_ups", "first_boxes", "first_scores"
SECOND_OUTPUTS = "second_boxes", "second_scores"


def bundled_models() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.onnx"))


class Model:
    def __init__(self, name_or_file: str | os.PathLike[str], threads: int | None = None) -> None:
        path = _locate(os.fspath(name_or_file))
        try:
            content = path.read_bytes()
            self._session = _open(content, threads)
            self.description = _described(self._session, content)
        except (OSError, ModelError) as error:
            raise ModelError(f"cannot use the model {path}: {error}") from None
        self.identity = f"{self.description.name}@{hashlib.sha256(content).hexdigest()[:12]}"

    def candidates(self, tile: Pixels, min_score: float) -> Candidates:
        (boxes,), (scores,) = self._session.run(["boxes", "scores"], {"pixels": tile[None]})
        # Several times quicker than the maximum of each short row.
        likely = np.unique(np.flatnonzero(scores >= min_score) // scores.shape[1])
        return boxes[likely], scores[likely]

    def reconsider(self, close_ups: Pixels, boxes: Floats, scores: Floats) -> Candidates:
        feed = dict(zip(SECOND_INPUTS, (close_ups, boxes, scores), strict=True))
        # A graph runs whole, so the first look gets the smallest picture that it can take.
        feed["pixels"] = np.zeros((1, *[self.description.tiling.stride] * 2, 3), np.uint8)
        boxes, scores = self._session.run(SECOND_OUTPUTS, feed)
        return boxes, scores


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
        raise ModelError(_what_else(content)) from None


def _what_else(content: bytes) -> str:
    if content.startswith((b"PK", b"\x80")):
        return "it is a PyTorch file, a pickle or a zip, and only ONNX is ever loaded"
    if content[8:10] == b'{"':
        return "it holds float weights for training; give the .onnx file from the same run"
    return "it is damaged, or not an ONNX file"


def _described(session: onnxruntime.InferenceSession, content: bytes) -> Description:
    try:
        metadata = session.get_modelmeta().custom_metadata_map
    except UnicodeDecodeError:
        raise ModelError("its description is damaged") from None
    if METADATA_KEY not in metadata:
        raise ModelError("it is an ONNX file, but not one that `trapctl train` made")
    if CHECKSUM_KEY in metadata and not matches(content, metadata[CHECKSUM_KEY]):
        raise ModelError("it is damaged: its checksum does not match. Copy it again")
    description = Description.from_json(metadata[METADATA_KEY])
    inputs = [(port.name, port.type) for port in session.get_inputs()]
    widths = {port.name: port.shape[-1:] for port in session.get_outputs()}
    expected = {"boxes": [4], "scores": [len(description.classes)]}
    if description.close_ups:
        expected |= dict(zip(SECOND_OUTPUTS, expected.values(), strict=True))
    if inputs != [("pixels", "tensor(uint8)")] or widths != expected:
        raise ModelError("its inputs and outputs are not what its description says")
    return description
