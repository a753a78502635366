import json

import cv2
import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from trapd.devices.simulated.drawing import YELLOW, Insect, draw
from trapdetect import Detections
from trapdetect.datasets.coco import read_coco
from trapdetect.datasets.crops import Crops
from trapdetect.description import Description
from trapdetect.errors import DatasetError
from trapdetect.images import Scale
from trapdetect.networks import ARCHITECTURES
from trapdetect.networks.base import INPUT_SCALE, INPUT_ZERO
from trapdetect.runtime import Model
from trapdetect.tiling import Tiling
from trapdetect.training.evaluation import evaluate
from trapdetect.training.export import export_float
from trapdetect.training.trainer import Recipe, fit

SCALE = Scale(512 * 512, 8)


@pytest.fixture
def dataset(tmp_path):
    """Simulated photos of flies, with COCO labels."""
    rng = np.random.default_rng(0)
    for split in "train", "val":
        folder = tmp_path / "flies" / split
        folder.mkdir(parents=True)
        coco = {"categories": [{"id": 7, "name": "fly"}], "images": [], "annotations": []}
        for image in range(4):
            spots = np.mgrid[70:460:120, 70:460:120].reshape(2, -1).T + rng.uniform(
                -25, 25, (16, 2)
            )
            insects = [Insect(n, x, y, 45, rng.uniform(0, 7)) for n, (x, y) in enumerate(spots)]
            cv2.imwrite(str(folder / f"{image}.jpg"), draw(insects, YELLOW, (512, 512)))
            coco["images"].append({"id": image, "file_name": f"{image}.jpg"})
            for fly in insects:
                label = {"image_id": image, "category_id": 7, "iscrowd": int(fly.number == 0)}
                bbox, number = [*fly.box[:2].tolist(), 45, 45], len(coco["annotations"]) + 1
                coco["annotations"].append(label | {"id": number, "bbox": bbox, "area": 45**2})
        (folder / "annotations.json").write_text(json.dumps(coco))
    return tmp_path / "flies"


def test_training_from_nothing_ends_with_a_model_that_detects(site, dataset):
    trained = site.json("train", dataset, "--out", "mine", "--steps", "120", "--megapixels", "0.26")
    assert trained["int8"]["fly"]["ap50"] > 0.8
    assert trained["int8"]["fly"]["ap50"] == pytest.approx(trained["fp32"]["fly"]["ap50"], abs=0.05)
    found = site.json("detect", dataset / "val/0.jpg", "--model", "mine/mine.onnx")
    assert found["counts"]["fly"] == pytest.approx(16, abs=3)
    assert b"site-packages" not in (site.folder / "mine/mine.onnx").read_bytes()


@pytest.mark.parametrize("architecture", ARCHITECTURES.values())
def test_the_exported_network_agrees_with_torch(architecture, tmp_path):
    torch.manual_seed(0)
    network = architecture(2).eval()
    description = Description("x", "x", "fp32", ("a", "b"), (0.5, 0.5), SCALE, Tiling(32, 640, 0))
    export_float(network, description, tmp_path / "x.onnx")
    pixels = np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8)
    images = (torch.tensor(pixels).permute(2, 0, 1)[None].float() - INPUT_ZERO) * INPUT_SCALE
    with torch.no_grad():
        expected = network.decode(network(images))
    for got, wanted in zip(Model(tmp_path / "x.onnx").candidates(pixels, 0), expected, strict=True):
        np.testing.assert_allclose(got, wanted[0], rtol=1e-4, atol=1e-4)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("trapdetect.training.trainer._CHECKPOINT_EVERY", 2)
    crops, steps = Crops(read_coco(dataset / "train"), SCALE, 128), []

    def run(name, stop_at=None):
        def on_step(step, _):
            steps.append(step)
            if step == stop_at:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        network = ARCHITECTURES["compact"](1)
        fit(network, crops, Recipe(steps=4, batch=2), tmp_path / name, on_step)
        return network.state_dict()

    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_at=3)
    torch.testing.assert_close(run("broken"), run("whole"))
    assert steps == [1, 2, 3, 3, 4, 1, 2, 3, 4]

    crops = Crops(read_coco(dataset / "val"), SCALE, 128)
    with pytest.raises(DatasetError, match="other labels or settings"):
        run("whole")


def test_average_precision_agrees_with_pycocotools(dataset):
    labels, rng = read_coco(dataset / "val"), np.random.default_rng(1)
    found, results = [], []
    for image, photo in enumerate(labels.photos):
        boxes = np.tile(photo.boxes, (2, 1)) + np.tile(rng.normal(0, 9, (32, 2)), 2)
        scores = rng.random(32)
        found.append(Detections(("fly",), boxes, scores, np.zeros(32, int), scores > 0))
        results += [
            {"image_id": image, "category_id": 7, "bbox": [*box[:2], 45, 45], "score": score}
            for box, score in zip(boxes, scores, strict=True)
        ]
    truth = COCO(dataset / "val/annotations.json")
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    assert evaluate(labels, found)["fly"].ap50 == pytest.approx(reference.stats[1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not a COCO file"), ("{}", "'categories' is missing"), ("[]", "not a")],
)
def test_bad_labels_are_named(dataset, text, cause):
    (dataset / "train/annotations.json").write_text(text)
    with pytest.raises(DatasetError, match=f"annotations.json.*{cause}"):
        read_coco(dataset / "train")


@pytest.mark.parametrize(
    ("clean", "typed", "cause"),
    [('"fly"', "null", "needs a plain name"), ("45, 45]", "Infinity, 45]", "not a box")],
)
def test_a_nameless_class_or_an_endless_box_is_refused(dataset, clean, typed, cause):
    labels = dataset / "train/annotations.json"
    labels.write_text(labels.read_text().replace(clean, typed))
    with pytest.raises(DatasetError, match=cause):
        read_coco(dataset / "train")
