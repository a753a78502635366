import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest

from tests.support.scenes import card, flies, only_flies
from trapd.devices.simulated.drawing import YELLOW, Insect, draw
from trapdetect import Detector, ModelError
from trapdetect.boxes import centres, iou
from trapdetect.runtime import BUNDLED
from trapdetect.tiling import Tiling


@pytest.mark.parametrize("zoom", [0.6, 1, 2])
def test_boxes_land_on_the_insects_at_any_resolution(detector, zoom):
    insects = flies(20)
    found = detector.detect(cv2.resize(card(insects), None, fx=zoom, fy=zoom))
    truth = np.array([(fly.x, fly.y) for fly in insects]) * zoom
    assert found.counts == only_flies(20)
    assert np.linalg.norm(centres(found.boxes)[:, None] - truth, axis=2).min(0).max() < 15 * zoom


def test_insects_on_seams_are_counted_once_and_touching_ones_twice(detector):
    # In rows that drift across every column, so that some pairs straddle the seam wherever it is.
    pairs = [(1560 + 7 * row, 100 + 75 * row) for row in range(28)]
    insects = [Insect(y, x + apart, y, 50, 1.57) for x, y in pairs for apart in (0, 42)]
    wide = draw(insects, YELLOW, size=(3300, 2300))
    assert len(detector.detect(wide, view_mm=3300 / 8)) == len(insects)


def test_small_tiles_find_the_same_as_the_whole_photo(data, detector):
    tiled = Detector()
    tiled.description = replace(tiled.description, tiling=Tiling(32, 1024, 256))
    photo = data / "yellow-cards/val/IMG_0341.jpg"
    whole, pieced = (d.detect(photo, min_score=0.3) for d in (detector, tiled))
    for one, other in (whole, pieced), (pieced, whole):
        counted = one[one.counted]
        twins = iou(counted.boxes[:, None], other.boxes).argmax(axis=1)
        assert len(set(twins)) == len(counted)
        np.testing.assert_allclose(counted.boxes, other.boxes[twins], atol=1)
        np.testing.assert_allclose(counted.scores, other.scores[twins], atol=0.02)


def test_a_damaged_foreign_or_newer_model_is_refused(tmp_path):
    path, model = tmp_path / "model.onnx", onnx.load(BUNDLED / "sticky-card.onnx")
    with pytest.raises(ModelError, match=r"no model.*sticky-card"):
        Detector(path)
    path.write_bytes(model.SerializeToString()[:5000])
    with pytest.raises(ModelError, match="damaged"):
        Detector(path)
    for metadata, cause in [
        ({}, "not one that `trapctl train` made"),
        ({"trapwatch": '{"format": 99}'}, "newer Trapwatch"),
        ({"trapwatch": '{"format": 1}'}, "description is damaged"),
    ]:
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, path)
        with pytest.raises(ModelError, match=cause):
            Detector(path)


def test_inference_imports_only_numpy_opencv_and_onnxruntime():
    program = (
        "import sys; before = set(sys.modules)\n"
        "import numpy, trapdetect\n"
        "trapdetect.Detector().detect(numpy.zeros((99, 99, 3), 'uint8'))\n"
        "loaded = {name.split('.')[0] for name in set(sys.modules) - before}\n"
        "print(*sorted(n for n in loaded - sys.stdlib_module_names if not n.startswith('_')))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert set(loaded) - {"cython_runtime"} == {"cv2", "numpy", "onnxruntime", "trapdetect"}
