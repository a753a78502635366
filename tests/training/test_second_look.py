from dataclasses import replace

import cv2
import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from tests.support.scenes import card, flies, sheet
from trapd.devices.simulated.drawing import Insect
from trapdetect import Detector
from trapdetect.boxes import centres
from trapdetect.datasets.labels import IGNORE
from trapdetect.lighting import even_out
from trapdetect.networks.base import Targets
from trapdetect.networks.second_look import CLOSE_UPS, SecondLook, cut_close_ups, second_look_loss
from trapdetect.runtime import BUNDLED
from trapdetect.training.weights import Weights


@given(st.integers(0, 1000))
def test_training_cuts_the_close_ups_that_a_trap_does_even_over_an_edge(seed):
    rng = np.random.default_rng(seed)
    frames = [cv2.resize(rng.integers(0, 256, (12, 16, 3), np.uint8), (160, 96)) for _ in range(3)]
    corners = rng.uniform(0, (160, 96), (6, 2))
    boxes = np.hstack([corners, corners + rng.uniform(2, 90, (6, 2))]).astype(np.float32)
    owners = rng.integers(3, size=6)
    batch = torch.tensor(np.stack(frames)).permute(0, 3, 1, 2).float()
    learnt = cut_close_ups(batch, torch.tensor(owners), torch.tensor(boxes)).permute(0, 2, 3, 1)
    seen = [CLOSE_UPS.cut(frames[at], box[None])[0] for at, box in zip(owners, boxes, strict=True)]
    np.testing.assert_allclose(learnt, seen, atol=2)


def test_it_learns_labels_and_bare_card_and_leaves_ignored_regions_alone():
    labels = torch.tensor([[[10.0, 10, 40, 30], [100, 100, 160, 160], [0, 0, 0, 0]]])
    targets = Targets(labels, torch.tensor([[1, IGNORE, IGNORE]]), torch.arange(2)[None])
    proposals = torch.tensor([[14.0, 8, 36, 34], [120, 120, 140, 140], [60, 60, 80, 80]])
    boxes = proposals[:, None].repeat(1, 2, 1).requires_grad_()
    logits = torch.zeros(3, 2, requires_grad=True)
    optimiser = torch.optim.Adam([boxes, logits], 0.1)
    for _ in range(120):
        optimiser.zero_grad()
        second_look_loss(boxes, logits, torch.zeros(3, dtype=int), proposals, targets).backward()
        optimiser.step()
    assert boxes[0, 1].tolist() == pytest.approx(labels[0, 0].tolist(), abs=0.5)
    assert logits.sigmoid().flatten().tolist() == pytest.approx([0, 1, 0.5, 0.5, 0, 0], abs=0.1)


def test_looks_that_differ_only_on_the_class_do_not_cancel_out(monkeypatch):
    look, boxes = SecondLook(2), torch.tensor([[10.0, 10, 40, 30]] * 2)
    other_class_then_nothing = torch.tensor([[-9.0, 9], [-9, -9]])
    verdict = boxes[:, None].repeat(1, 2, 1), other_class_then_nothing
    monkeypatch.setattr(look, "forward", lambda *_: verdict)
    _, scores = look.reconsider(None, boxes, torch.tensor([[0.81, 0]] * 2))
    assert scores.flatten().tolist() == pytest.approx([0.3, 0.6, 0.01, 0], abs=0.01)


def test_weights_from_before_the_second_look_still_start_a_run():
    bundled = Weights.load("sticky-card")
    tensors = {key: value for key, value in bundled.tensors.items() if "second." not in key}
    network = replace(bundled, tensors=tensors).network_for(("thrips", "whitefly"))
    known = bundled.description.classes
    rows = [known.index("other_insect"), known.index("whitefly")]
    old = load_file(BUNDLED / "sticky-card.safetensors")["score.weight"]
    torch.testing.assert_close(network.score.weight, old[rows])


def test_a_crowd_is_reconsidered_alike_in_batches_of_any_size(monkeypatch):
    detector, picture = Detector(), sheet(flies(60))
    at_once = detector.detect(picture)
    monkeypatch.setattr("trapdetect.detector._CLOSE_UPS_AT_ONCE", 7)
    assert len(at_once) > 7
    np.testing.assert_allclose(detector.detect(picture).boxes, at_once.boxes, atol=0.01)


def test_the_model_file_still_runs_on_pixels_alone():
    session = onnxruntime.InferenceSession(BUNDLED / "sticky-card.onnx")
    pixels = np.ascontiguousarray(even_out(sheet(flies(60)))[None, :640, :640])
    assert [port.name for port in session.get_inputs()] == ["pixels"]
    assert session.run(["scores"], {"pixels": pixels})[0].max() > 0.3


def test_a_roll_longer_than_opencv_can_address_is_still_counted():
    fly = card([Insect(0, 200, 200, 55, 1)])[152:248, 100:300]
    roll = cv2.copyMakeBorder(fly, 0, 0, 33_000, 0, cv2.BORDER_REPLICATE)
    assert centres(Detector().detect(roll).boxes)[0] == pytest.approx([33_100, 48], abs=10)
