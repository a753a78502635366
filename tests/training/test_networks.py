import math

import numpy as np
import pytest
import torch

from trapdetect.choices import Architecture, Clustering
from trapdetect.datasets.labels import IGNORE
from trapdetect.errors import ModelError
from trapdetect.networks import ARCHITECTURES
from trapdetect.networks.base import Targets
from trapdetect.networks.efficientnet import EfficientNetB2
from trapdetect.networks.overlap import complete_iou
from trapdetect.networks.yololite_blocks import ChannelShuffle
from trapdetect.training.anchors import cluster
from trapdetect.training.cost import cost_of
from trapdetect.training.recipes import RECIPES
from trapdetect.training.weights import imagenet_weights


def empty_maps(classes=1, side=64):
    return [torch.zeros(1, 3 * (5 + classes), side // cell, side // cell) for cell in (8, 16, 32)]


def test_every_architecture_has_a_network_and_a_recipe():
    assert list(ARCHITECTURES) == list(RECIPES) == list(Architecture)


@pytest.mark.parametrize(
    ("name", "millions", "gflops"),
    [("yololite", 13.1, 13.4), ("yololite-sg", 4.8, 9.6), ("yololite-csg", 5.0, 9.8)],
)
def test_sizes_match_table_4_of_the_paper(name, millions, gflops):
    cost = cost_of(name, 15, 416)
    assert (cost.parameters / 1e6, cost.gflops) == pytest.approx((millions, gflops), rel=0.03)


def test_model_info_gives_the_other_papers_heads(site):
    info = site.json("model", "info", "efficientnet-panet", "--classes", "26", "--size", "416")
    assert info["outputs"] == [[13, 13, 93], [26, 26, 93], [52, 52, 93]]
    network = ARCHITECTURES["efficientnet-panet"](26)
    assert info["parameters"] == sum(p.numel() for p in network.parameters())


def test_boxes_decode_by_equations_1_to_4():
    network, maps = ARCHITECTURES["yololite-csg"](1), empty_maps()
    maps[1][0, 12:18, 3, 1] = torch.tensor([math.log(3), 0, math.log(2), 0, 9, 9])  # third anchor
    boxes, scores = network.decode(maps)
    x, y, width, height = (1 + 0.75) * 16, (3 + 0.5) * 16, 59 * 2, 119
    expected = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    assert boxes[0, scores.argmax()].tolist() == pytest.approx(expected)


def test_channel_shuffle_deals_each_group_to_all_the_others():
    shuffled = ChannelShuffle()(torch.arange(8.0).view(1, 8, 1, 1))
    assert shuffled.flatten().tolist() == [0, 2, 4, 6, 1, 3, 5, 7]


def test_ciou_against_a_worked_example():
    iou, apart = 4 / 20, (1 + 4) / (6**2 + 4**2)
    unlike = 4 / math.pi**2 * (math.atan(1) - math.atan(2)) ** 2
    got = complete_iou(torch.tensor([0.0, 0, 4, 4]), torch.tensor([2.0, 2, 6, 4]))
    assert got == pytest.approx(iou - apart - unlike**2 / (1 - iou + unlike))


@pytest.mark.parametrize("name", ["yololite", "efficientnet-panet"])
def test_the_anchor_loss_teaches_labels_and_leaves_ignored_regions_alone(name):
    network, maps = ARCHITECTURES[name](2), [m.requires_grad_() for m in empty_maps(2, 128)]
    labels = torch.tensor([[[10.0, 12, 22, 30], [80, 80, 128, 128], [0, 0, 0, 0]]])
    targets = Targets(labels, torch.tensor([[1, IGNORE, IGNORE]]), torch.arange(2)[None])
    optimiser = torch.optim.Adam(maps, 0.1)
    for _ in range(100):
        optimiser.zero_grad()
        network.loss(maps, targets).backward()
        optimiser.step()
    boxes, scores = (output[0].detach() for output in network.decode(maps))
    assert scores[:, 1].max() > 0.7
    assert boxes[scores[:, 1].argmax()].tolist() == pytest.approx(labels[0, 0].tolist(), abs=2)
    assert (maps[0][0, :, 10:, 10:] == 0).all()
    assert maps[0][0, 4, 0, 8] < -1


def test_the_backbone_takes_imagenet_weights_in_our_colours_and_range():
    try:
        weights = imagenet_weights(None)
    except ModelError as error:
        pytest.skip(str(error))
    backbone = EfficientNetB2().eval()
    backbone.take_imagenet(weights)
    bgr = torch.rand(1, 3, 16, 16, generator=torch.Generator().manual_seed(0)) * 255
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    features = torch.conv2d(
        (bgr.flip(1) / 255 - mean) / spread, weights["conv_stem.weight"], None, 2, 1
    )
    norm = (weights[f"bn1.{key}"] for key in ("running_mean", "running_var", "weight", "bias"))
    expected = torch.nn.functional.silu(torch.nn.functional.batch_norm(features, *norm))
    got = backbone.stem((bgr - 200) / 64)
    torch.testing.assert_close(got[..., 1:, 1:], expected[..., 1:, 1:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("method", Clustering)
def test_anchors_fit_their_sizes_and_follow_the_seed(method):
    rng = np.random.default_rng(0)
    truth = np.array([[w, h] for w in (10, 30, 90) for h in (12, 36, 108)])
    sizes = np.repeat(truth, 50, axis=0) * rng.uniform(0.98, 1.02, (450, 2))
    fits = [cluster(sizes, method, seed) for seed in range(8)]
    assert max(fit.average_iou for fit in fits) > (0.97 if method == "k-means++" else 0.85)
    assert (np.diff(fits[0].sizes.prod(axis=1)) >= 0).all()
    np.testing.assert_array_equal(fits[0].sizes, cluster(sizes, method, 0).sizes)
    assert cluster(sizes[:1].repeat(20, axis=0), method).average_iou == pytest.approx(1)
