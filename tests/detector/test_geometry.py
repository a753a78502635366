import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trapdetect import Detections
from trapdetect.boxes import intersections, iou, overlapping_pairs
from trapdetect.suppression import suppress
from trapdetect.tiling import Tiling

corner, side = st.integers(-200, 600), st.integers(1, 150)
box_lists = st.lists(st.tuples(corner, corner, side, side), max_size=40).map(
    lambda rows: np.array([(x, y, x + w, y + h) for x, y, w, h in rows], np.float32).reshape(-1, 4)
)


def test_iou_of_known_boxes():
    others = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [10, 0, 20, 10]], np.float32)
    assert iou(others[0], others) == pytest.approx([1, 1 / 3, 0])


@given(box_lists, box_lists)
def test_the_grid_finds_just_the_pairs_that_brute_force_does(a, b):
    pairs = np.column_stack(overlapping_pairs(a, b)).tolist()
    assert sorted(pairs) == np.argwhere(intersections(a[:, None], b) > 0).tolist()
    assert pairs == sorted(pairs, key=lambda pair: pair[0])


@given(box_lists, st.randoms())
def test_suppression_leaves_no_doubles_and_weak_boxes_change_no_count(boxes, random):
    scores = np.array([random.random() for _ in boxes], np.float32)
    class_ids = np.arange(len(boxes)) % 2
    found = Detections(
        ("a", "b"), boxes, scores, class_ids, scores > np.array([0.3, 0.6])[class_ids]
    )
    kept = suppress(found)
    assert np.triu(iou(kept.boxes[:, None], kept.boxes), 1).max(initial=0) <= 0.4
    assert kept.counts == suppress(found[found.counted]).counts


@given(st.integers(32, 1500), st.integers(32, 1500), st.booleans(), st.randoms())
def test_tiles_are_bounded_and_between_them_see_every_spot(width, height, fixed, random):
    image = np.zeros((height, width, 3), np.uint8)
    x, y = random.randrange(width), random.randrange(height)
    image[y, x] = 255

    def network(tile):
        assert max(tile.shape) <= 320
        assert tile.shape[0] % 32 == tile.shape[1] % 32 == 0
        assert not fixed or tile.shape == (320, 320, 3)
        rows, columns = np.nonzero(tile[..., 0] == 255)
        boxes = np.column_stack([columns, rows, columns + 1, rows + 1]).astype(np.float32)
        return boxes, np.ones((len(boxes), 1), np.float32)

    boxes, _ = Tiling(stride=32, tile=320, margin=64, fixed=fixed).run(image, network)
    assert np.unique(boxes, axis=0).tolist() == [[x, y, x + 1, y + 1]]
