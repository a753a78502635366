"""Writes a trained network as ONNX that takes the camera's bytes and describes itself."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor

from trapdetect.checksum import CHECKSUM_KEY, checksum_of
from trapdetect.datasets.samples import Sample
from trapdetect.description import METADATA_KEY, Description
from trapdetect.networks.base import INPUT_SCALE, INPUT_ZERO, Network
from trapdetect.runtime import SECOND_INPUTS, SECOND_OUTPUTS

_INPUT_SCALE, _INPUT_ZERO = np.array(INPUT_SCALE, np.float32), np.array(INPUT_ZERO, np.uint8)

_AS_FLOATS = {"pixels": "images", "close_ups": "close_up_images"}  # for each input of bytes

Feed = dict[str, NDArray[Any]]


class _Deployed(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor, *second: Tensor) -> tuple[Tensor, ...]:
        found = self.network.decode(self.network(images.permute(0, 3, 1, 2)))
        if not second:
            return found
        close_ups, boxes, scores = second
        return *found, *self.network.reconsider(close_ups.permute(0, 3, 1, 2), boxes, scores)


class _Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, crops: Iterable[Sample], description: Description) -> None:
        self._feeds = (inputs_for(crop, description) for crop in crops)

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def inputs_for(crop: Sample, description: Description) -> Feed:
    """The graph's inputs, had the first look found the crop's labels and its corner."""
    feed: Feed = {"pixels": crop.pixels[None]}
    if close_ups := description.close_ups:
        boxes = np.vstack([crop.boxes, [0, 0, 32, 32]], dtype=np.float32)
        scores = np.ones((len(boxes), len(description.classes)), np.float32)
        feed |= zip(SECOND_INPUTS, (close_ups.cut(crop.pixels, boxes), boxes, scores), strict=True)
    return feed


def export_float(network: Network, description: Description, path: Path) -> None:
    tiling = network.tiling
    rows, columns = (tiling.stride * torch.export.Dim(name) for name in ("rows", "columns"))
    width = network.crop if tiling.fixed else network.crop + tiling.stride
    blank = np.zeros((network.crop, width, 3), np.uint8)
    example = inputs_for(Sample(blank, np.ones((2, 4)), np.zeros(2, np.intp)), description)
    per_insect = ({0: torch.export.Dim("insects")},) * (len(example) - 1)
    sizes = [{1: rows, 2: columns}, per_insect] if per_insect else [{1: rows, 2: columns}]
    with _quiet():
        program = torch.onnx.export(
            _Deployed(network).eval(),
            tuple(torch.as_tensor(array, dtype=torch.float32) for array in example.values()),
            input_names=[_AS_FLOATS.get(name, name) for name in example],
            output_names=["boxes", "scores", *(SECOND_OUTPUTS if per_insect else ())],
            dynamic_shapes=None if tiling.fixed else sizes,
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for item in [graph, *graph.node, *graph.value_info, *graph.input, *graph.output]:
        del item.metadata_props[:]  # stack traces, with the paths of the training machine

    graph.initializer.append(numpy_helper.from_array(_INPUT_SCALE, "pixel_scale"))
    graph.initializer.append(numpy_helper.from_array(_INPUT_ZERO, "pixel_zero"))
    for port, name in zip(graph.input, example, strict=True):
        if name in _AS_FLOATS:
            _take_bytes(graph, port, name)
    if not tiling.fixed:
        _, down, across, _ = graph.input[0].type.tensor_type.shape.dim
        down.dim_param, across.dim_param = "height", "width"
    _save(model, description, path)


def _take_bytes(graph: onnx.GraphProto, port: onnx.ValueInfoProto, name: str) -> None:
    """Declare an input as already quantised, so that INT8 layers read its bytes as they are."""
    for node in graph.node:
        if node.op_type == "Shape" and node.input[0] == port.name:
            node.input[0] = name  # or the whole frame becomes floats just to be measured
    inputs = [name, "pixel_scale", "pixel_zero"]
    graph.node.insert(0, helper.make_node("DequantizeLinear", inputs, [port.name], f"read_{name}"))
    port.name, port.type.tensor_type.elem_type = name, TensorProto.UINT8


def export_int8(
    source: Path, crops: Iterable[Sample], first_layer: str, description: Description, path: Path
) -> None:
    """Quantise the float model at `source`, with ranges calibrated on training crops."""
    model = onnx.load(source)
    graph, inputs = model.graph, {port.name for port in model.graph.input}
    for default in [tensor for tensor in graph.initializer if tensor.name in inputs]:
        graph.initializer.remove(default)  # or it would be taken for a constant
    early = takewhile(lambda node: first_layer not in " ".join(node.input), graph.node)
    stays_float = {*(f"read_{name}" for name in _AS_FLOATS), *(node.name for node in early)}
    as_given = {
        _AS_FLOATS[port.name]: [{"scale": _INPUT_SCALE, "zero_point": _INPUT_ZERO}]
        for port in graph.input
        if port.name in _AS_FLOATS
    }
    with _quiet():
        quantize_static(
            model,
            path,
            _Calibration(crops, description),
            nodes_to_quantize=_feeding_last_layers(graph) - stays_float,
            per_channel=True,
            reduce_range=True,  # 8-bit weights overflow on x86 without VNNI
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            extra_options={"TensorQuantOverrides": as_given},
        )
    describe(path, description)


def describe(path: Path, description: Description) -> None:
    _save(onnx.load(path), description, path)


def _feeding_last_layers(graph: onnx.GraphProto) -> set[str]:
    """The nodes before the last weights. What follows stays float: it holds coordinates."""
    needed: set[str] = set()
    names = set()
    for node in reversed(graph.node):
        feeds = not needed.isdisjoint(node.output)
        if feeds:
            names.add(node.name)
        if feeds or node.op_type in {"Conv", "MatMul"}:
            needed.update(node.input)
    return names


def _save(model: onnx.ModelProto, description: Description, path: Path) -> None:
    # With defaults for the second look's inputs, `pixels` alone is enough to run the graph.
    nothing = Sample(np.zeros((1, 1, 3), np.uint8), np.empty((0, 4)), np.empty(0, np.intp))
    given = {"pixels", *(tensor.name for tensor in model.graph.initializer)}
    for name, array in inputs_for(nothing, description).items():
        if name not in given:
            model.graph.initializer.append(numpy_helper.from_array(array, name))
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
