"""Floors under the model cards' figures, on real photographs."""

import numpy as np
import onnxruntime
import pytest

from benchmarks import models
from tests.support.scenes import flies, sheet
from trapdetect import Detector
from trapdetect.choices import Bundled
from trapdetect.datasets.reading import read_dataset
from trapdetect.lighting import even_out
from trapdetect.runtime import BUNDLED, SECOND_INPUTS
from trapdetect.training.exam import Exam


@pytest.mark.parametrize(
    ("model", "photos", "map50", "count_error"),
    [
        ("sticky-card", "yellow-cards/val", 0.87, 0.1),
        ("sticky-card", "greenhouse/val", 0.85, 0.09),
        ("sticky-card", "evaluation-only/pi-cards", 0.81, 0.2),
        ("glue-board", "glue-boards/val", 0.75, 0.045),
        ("light-sheet", "light-sheet/val", 0.75, 0.08),
        ("light-sheet", "evaluation-only/light-night", 0.94, 0.13),
    ],
)
def test_accuracy(data, model, photos, map50, count_error):
    detector = Detector(model)
    exam = Exam.sit(detector, read_dataset(data / photos))
    assert exam.scores.map50 >= map50
    assert exam.scores.count_error <= count_error
    listed = exam.trials[0].found
    assert len(listed) > listed.counted.sum() == len(detector.detect(exam.photos[0].path))


def test_no_species_is_invented_on_outdoor_cards(data):
    counts = models.species(data)["yellow-cards/val"]
    mirids = counts["macrolophus"] + counts["nesidiocoris"]
    assert max(mirids, counts["whitefly"]) <= 0.02 * sum(counts.values())


def test_the_individuals_of_real_nights_are_counted_through_the_whole_trap(data):
    for night in models.individuals(data).values():
        assert night["counted"] == pytest.approx(night["truth"], rel=0.15)


def test_a_card_counts_alike_at_12_megapixels_and_turned(data):
    assert all(part["overall"] <= 0.05 for part in models.sizes_and_orientations(data, 5).values())


def test_a_count_hardly_sags_on_softer_photos(data):
    assert min(models.softer_photos(data, cards=10).values()) >= -0.06


@pytest.mark.parametrize("model", Bundled)
def test_int8_does_not_overflow_on_x86_without_vnni(model):
    """This option makes onnxruntime multiply exactly, as VNNI and ARM do."""
    pixels, scores = even_out(sheet(flies(60)))[:640, :640], []
    detector = Detector(model)
    boxes = detector.find(pixels, min_score=0.1).boxes
    sure = np.ones((len(boxes), len(detector.description.classes)), np.float32)
    second = detector.description.close_ups.cut(pixels, boxes), boxes, sure
    feed = {"pixels": pixels[None].copy(), **dict(zip(SECOND_INPUTS, second, strict=True))}
    for exact in "0", "1":
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.x64quantprecision", exact)
        session = onnxruntime.InferenceSession(BUNDLED / f"{model}.onnx", options)
        scores.append(session.run(["scores", "second_scores"], feed))
    for quick, exact in zip(*scores, strict=True):
        assert exact.max() > 0.3
        np.testing.assert_allclose(quick, exact, atol=0.01)
