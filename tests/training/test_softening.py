import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scenes import flies, sheet
from trapdetect.datasets.augmentation import PLAIN
from trapdetect.datasets.cheap_camera import softened
from trapdetect.datasets.crops import Crops
from trapdetect.datasets.samples import Sample
from trapdetect.lighting import PAPER, even_out
from trapdetect.training.batches import Batches, as_input
from trapdetect.training.weights import Weights


@pytest.fixture(scope="module")
def picture():
    return even_out(sheet(flies(200)))[:640, :640].copy()


@given(st.integers(0, 1000))
def test_softening_moves_nothing_so_the_labels_still_hold(seed):
    rng, crop = np.random.default_rng(seed), np.full((64, 64, 3), PAPER, np.uint8)
    centre = rng.integers(16, 48, 2).tolist()
    cv2.circle(crop, centre, 6, (0, 0, 0), cv2.FILLED)
    dark = softened(crop, rng)[..., 1] < PAPER / 2
    assert np.argwhere(dark.T).mean(axis=0) == pytest.approx(centre, abs=0.4)


def test_a_batch_keeps_the_originals_of_the_crops_that_it_softens(picture, tmp_path):
    photo = Sample(picture, np.float32([[300, 300, 340, 340]]), np.zeros(1, np.intp))
    crops = Crops([photo], 320, cv2.BORDER_REPLICATE, tmp_path)
    sharp, soft = (Batches(crops, PLAIN, 1, 40, [0], softening)[0] for softening in (0, 0.5))
    assert sharp.pixels.equal(sharp.originals)
    assert soft.originals.equal(sharp.originals)
    assert 10 < (soft.pixels != soft.originals).flatten(1).any(dim=1).sum() < 30


@pytest.mark.parametrize("error", [-3, 3])
def test_both_looks_are_drawn_towards_the_teachers_scores(picture, error):
    weights = Weights.load("sticky-card")
    teacher, pupil = (weights.network_for(weights.description.classes).eval() for _ in range(2))
    pupil.training = True  # for its proposals; its layers keep their statistics
    images = as_input(torch.tensor(picture[None, :320, :320]), torch.device("cpu"))
    torch.manual_seed(0)
    maps, offsets = pupil(images), torch.full((2,), float(error), requires_grad=True)
    maps[1], maps[3] = maps[1] + offsets[0], maps[3] + offsets[1]
    teacher.disagreement(images, maps).backward()
    assert offsets.grad.sign().tolist() == [np.sign(error)] * 2
    assert all(parameter.grad is None for parameter in teacher.parameters())
