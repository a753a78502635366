"""Writes a trained network as ONNX that takes the camera's bytes and describes itself."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor

from trapdetect.checksum import CHECKSUM_KEY, checksum_of
from trapdetect.description import METADATA_KEY, Description
from trapdetect.lighting import Pixels
from trapdetect.networks.base import INPUT_SCALE, INPUT_ZERO, Network

_INPUT_SCALE, _INPUT_ZERO = np.array(INPUT_SCALE, np.float32), np.array(INPUT_ZERO, np.uint8)


class _Deployed(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.decode(self.network(images.permute(0, 3, 1, 2)))


class _Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, crops: Iterable[Pixels]) -> None:
        self._feeds = ({"pixels": crop[None]} for crop in crops)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def export_float(network: Network, description: Description, path: Path) -> None:
    tiling = network.tiling
    rows, columns = (tiling.stride * torch.export.Dim(name) for name in ("rows", "columns"))
    width = network.crop if tiling.fixed else network.crop + tiling.stride
    with _quiet():
        program = torch.onnx.export(
            _Deployed(network).eval(),
            (torch.zeros(1, network.crop, width, 3),),
            input_names=["images"],
            output_names=["boxes", "scores"],
            dynamic_shapes=None if tiling.fixed else [{1: rows, 2: columns}],
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for item in [graph, *graph.node, *graph.value_info, *graph.input, *graph.output]:
        del item.metadata_props[:]  # stack traces, with the paths of the training machine

    # The input is declared as already quantised, so that INT8 layers read the bytes as they are.
    shape: list[int | str] = [1, width, width, 3] if tiling.fixed else [1, "height", "width", 3]
    graph.input[0].CopyFrom(helper.make_tensor_value_info("pixels", TensorProto.UINT8, shape))
    graph.initializer.append(numpy_helper.from_array(_INPUT_SCALE, "pixel_scale"))
    graph.initializer.append(numpy_helper.from_array(_INPUT_ZERO, "pixel_zero"))
    for node in graph.node:
        if node.op_type == "Shape" and node.input[0] == "images":
            node.input[0] = "pixels"  # or the whole frame becomes floats just to be measured
    inputs = ["pixels", "pixel_scale", "pixel_zero"]
    graph.node.insert(0, helper.make_node("DequantizeLinear", inputs, ["images"], "read_pixels"))
    _save(model, description, path)


def export_int8(
    source: Path, crops: Iterable[Pixels], first_layer: str, description: Description, path: Path
) -> None:
    """Quantise the float model at `source`, with ranges calibrated on training crops."""
    graph = onnx.load(source).graph
    early = takewhile(lambda node: first_layer not in " ".join(node.input), graph.node)
    stays_float = {"read_pixels", *(node.name for node in early)}
    as_given = [{"scale": _INPUT_SCALE, "zero_point": _INPUT_ZERO}]
    with _quiet():
        quantize_static(
            source,
            path,
            _Calibration(crops),
            nodes_to_quantize=_feeding_convolutions(graph) - stays_float,
            per_channel=True,
            reduce_range=True,  # 8-bit weights overflow on x86 without VNNI
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            extra_options={"TensorQuantOverrides": {"images": as_given}},
        )
    describe(path, description)


def describe(path: Path, description: Description) -> None:
    _save(onnx.load(path), description, path)


def _feeding_convolutions(graph: onnx.GraphProto) -> set[str]:
    """The nodes before the last convolutions. What follows stays float: it holds coordinates."""
    needed: set[str] = set()
    names = set()
    for node in reversed(graph.node):
        feeds = not needed.isdisjoint(node.output)
        if feeds:
            names.add(node.name)
        if feeds or node.op_type == "Conv":
            needed.update(node.input)
    return names


def _save(model: onnx.ModelProto, description: Description, path: Path) -> None:
    del model.metadata_props[:]
    checksum = checksum_of(model.SerializeToString())  # the metadata is written last
    helper.set_model_props(model, {METADATA_KEY: description.to_json(), CHECKSUM_KEY: checksum})
    onnx.save(model, path)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporters advise their own developers at length; errors still get through."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
