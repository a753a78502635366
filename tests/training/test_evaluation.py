import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.support.labelled import CLASSES, card, save_coco, save_split
from trapdetect import Detections
from trapdetect.datasets.reading import read_dataset
from trapdetect.training.evaluation import Trial, score
from trapdetect.training.exam import Exam
from trapdetect.training.report import write_report


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_agrees_with_pycocotools(tmp_path, seed):
    file = save_coco(tmp_path, [card(n) for n in range(4)])
    labels = json.loads(file.read_text())
    crowd = {"image_id": 0, "bbox": [0, 0, 300, 200], "area": 1, "iscrowd": 1}
    labels["annotations"] += [crowd | {"id": 900 + n, "category_id": n} for n in (1, 2)]
    file.write_text(json.dumps(labels))
    rng, trials, results = np.random.default_rng(seed), [], []
    for image, photo in enumerate(read_dataset(tmp_path).photos):
        boxes = np.tile(photo.boxes[:12], (3, 1)) + np.tile(rng.normal(0, 9, (36, 2)), 2)
        scores, class_ids = rng.random(36), rng.integers(0, 2, 36)
        found = Detections(CLASSES, boxes, scores, class_ids, scores > 0.5)
        trials.append(Trial(photo.boxes, photo.class_ids(CLASSES), found))
        results += [
            {"image_id": image, "category_id": c + 1, "bbox": [*b[:2], *b[2:] - b[:2]], "score": s}
            for b, s, c in zip(boxes, scores, class_ids.tolist(), strict=True)
        ]
    truth = COCO(file)
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate()
    reference.accumulate()
    expected = reference.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert [s.ap50 for s in score(CLASSES, trials).classes.values()] == pytest.approx(expected)


def test_each_kind_of_mistake_is_told_apart(tmp_path):
    save_coco(tmp_path, [card(1, count=6)], crowd=[4])  # fly, fly, moth, fly, (fly), moth
    (photo,) = read_dataset(tmp_path).photos
    classes = "$fly_", "_moth $\\"  # nothing that a chart may take for a formula
    boxes = np.vstack([photo.boxes[:5], [[0, 0, 20, 20]]])
    scores = np.array([0.9, 0.1, 0.8, 0.7, 0.9, 0.6])
    found = Detections(classes, boxes, scores, np.array([0, 0, 0, 0, 0, 1]), scores > 0.4)
    exam = Exam(classes, [photo], [Trial(photo.boxes, photo.class_ids(CLASSES), found)])
    assert exam.confusion.tolist() == [[2, 0, 1], [1, 0, 1], [0, 1, 0]]
    assert [(s.count_error, s.bias) for s in exam.scores.classes.values()] == [(0, 0), (0.5, -0.5)]
    assert exam.counted_from((0.85, 0.4)).scores.classes[classes[0]].bias == pytest.approx(-2 / 3)
    write_report(exam, tmp_path / "report")
    for name in "mistakes.jpg", "confusion.png", "precision-recall.png":
        assert cv2.imread(str(tmp_path / "report" / name)).std() > 10


def test_a_model_of_any_insect_is_judged_on_the_validation_split_as_one_class(site):
    save_split(site.folder / "pests")
    large = [replace(card(9, size=(2048, 1536)), name="large")]
    save_coco(site.folder / "pests/val", large)
    scored = site.json("evaluate", "pests", "--model", "sticky-card-csg")
    assert (scored["photos"], scored["classes"]["insect"]["labels"]) == (1, 12)
    assert scored["confusion"]["classes"] == ["insect", None]
    assert "has no test split" in site.run("evaluate", "pests", "--split", "test", status=1).stderr
