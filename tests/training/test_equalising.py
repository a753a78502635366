import numpy as np
import pytest
import torch

from tests.support.scenes import flies, sheet
from trapdetect import Detector
from trapdetect.datasets.samples import Sample
from trapdetect.lighting import even_out
from trapdetect.training.batches import as_input
from trapdetect.training.equalising import equalised
from trapdetect.training.weights import Weights

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def crop():
    pixels = even_out(sheet(flies(200)))[:640, :640].copy()
    found = Detector().find(pixels)
    return Sample(pixels, found.boxes, found.class_ids)


@pytest.fixture(scope="module")
def before_and_after(crop):
    weights = Weights.load("sticky-card")
    network = weights.network_for(weights.description.classes).eval()
    return network, equalised(network, [crop], weights.description)


@torch.no_grad()
def test_in_float_both_looks_see_what_they_saw(crop, before_and_after):
    def seen_by(network):
        close_ups = as_input(torch.tensor(network.close_ups.cut(crop.pixels, crop.boxes)), CPU)
        first = network(as_input(torch.tensor(crop.pixels[None]), CPU))
        return *first, *network.second(close_ups, torch.tensor(crop.boxes))

    torch.testing.assert_close(*map(seen_by, before_and_after), atol=1e-3, rtol=1e-4)


@torch.no_grad()
def test_the_usual_channel_gets_far_more_of_the_levels(crop, before_and_after):
    images = as_input(torch.tensor(crop.pixels[None]), CPU)
    peaks = [network.fine[0](images).amax(dim=(0, 2, 3)) for network in before_and_after]
    before, after = (np.median(peak / peak.max()) for peak in peaks)
    assert after > 2 * before
