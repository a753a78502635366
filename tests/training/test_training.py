import json
import os
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from benchmarks.colours import CARDS
from tests.support.labelled import card, save_coco, save_split, write
from tests.support.site import SIMULATED
from trapdetect.choices import Architecture
from trapdetect.errors import DatasetError, ModelError
from trapdetect.networks.compact import Compact
from trapdetect.networks.efficientnet import EfficientNetB2, _timm_name
from trapdetect.runtime import Model
from trapdetect.training import finishing, pipeline, probe, trainer
from trapdetect.training.batches import as_input
from trapdetect.training.plan import Plan, set_up
from trapdetect.training.team import Team
from trapdetect.training.watcher import Watcher
from trapdetect.training.weights import Weights

CPU = Team(torch.device("cpu"))


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "_PIXELS", 416**2)
    monkeypatch.setattr(finishing, "_CALIBRATION_PIXELS", 416**2)
    dataset = save_split(tmp_path / "pests", val=1)
    return Plan((dataset,), tmp_path / "mine", steps=2, batch=1, megapixels=0.3)


@pytest.fixture
def unexported(monkeypatch):
    """Makes `train` return the weights, since exporting takes most of the time."""
    monkeypatch.setattr(pipeline, "finish", lambda network, *_: network.state_dict())


@pytest.fixture
def backbone(tmp_path):
    torch.manual_seed(0)
    weights = {_timm_name(key): value for key, value in EfficientNetB2().state_dict().items()}
    save_file(weights, tmp_path / "model.safetensors")
    return tmp_path


def test_two_processes_train_from_an_unsplit_folder_to_a_model_that_counts(site):
    save_coco(site.folder / "pests", [card(seed) for seed in range(8)])
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"
    options = "--out", "mine", "--steps", "45", "--batch", "2", "--megapixels", "0.3", "--json"
    options += "--from", "light-sheet"
    done = subprocess.run(
        [*torchrun, "--local-addr=127.0.0.1", "-m", "trapd", "train", "pests", *options],
        cwd=site.folder,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("photos: 6 train, 2 val") == 1
    trained = json.loads(done.stdout)
    for name in "fly", "moth":
        assert trained["int8"][name]["ap50"] > 0.8
        assert trained["int8"][name]["ap50"] == pytest.approx(
            trained["fp32"][name]["ap50"], abs=0.05
        )
    card(99).save(site.folder / "new.jpg")
    found = site.json("detect", "new.jpg", "--model", trained["model"])
    assert found["counts"] == pytest.approx({"fly": 8, "moth": 4}, abs=2)
    assert b"site-packages" not in (site.folder / "mine/mine.onnx").read_bytes()
    assert sorted(file.name for file in (site.folder / "mine").rglob("*")) == [
        *("checkpoint.safetensors", "confusion.png", "curves.png", "mine-fp32.onnx", "mine.onnx"),
        *("mine.safetensors", "mistakes.jpg", "precision-recall.png", "report"),
    ]


@pytest.mark.usefixtures("unexported")
@pytest.mark.parametrize("ablation", ["yololite", "yololite-sg"])
def test_an_ablation_trains_with_anchors_that_fit_the_labels(plan, ablation):
    """Its layers are all in `yololite-csg`, so exporting it would only take time."""
    weights = pipeline.train(replace(plan, architecture=ablation, steps=1), Watcher())
    assert weights["anchors"].flatten().tolist() == pytest.approx([45] * 18, abs=2)


@pytest.mark.parametrize(
    "architecture",
    ["compact", "yololite-csg", pytest.param("efficientnet-panet", marks=pytest.mark.slow)],
)
def test_an_architecture_trains_exports_agrees_with_torch_and_runs_on_a_trap(
    site, plan, backbone, architecture
):
    pretrained = backbone if architecture == "efficientnet-panet" else None
    trained = pipeline.train(
        replace(plan, architecture=architecture, backbone=pretrained), Watcher()
    )

    network = Weights.load(str(trained.int8.file)).network_for(("fly", "moth")).eval()
    pixels = card(5).pixels[:416, :416].copy()
    with torch.no_grad():
        expected = network.decode(network(as_input(torch.tensor(pixels)[None], CPU.device)))
    model = Model(trained.fp32.file)
    for got, wanted in zip(model.candidates(pixels, 0), expected, strict=True):
        np.testing.assert_allclose(got, wanted[0], rtol=1e-3, atol=1e-3)
    if network.close_ups:
        boxes, scores = (output[0, ::500] for output in expected)
        pictures = network.close_ups.cut(pixels, boxes.numpy())
        with torch.no_grad():
            second = network.reconsider(as_input(torch.tensor(pictures), CPU.device), boxes, scores)
        exported = model.reconsider(pictures, boxes.numpy(), scores.numpy())
        for got, wanted in zip(exported, second, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-3)

    site.configure(SIMULATED, '[detector]\nmodel = "mine/mine.onnx"\n')
    assert site.json("capture")["model"].startswith("mine@")


class Interrupter(Watcher):
    def __init__(self, at=None):
        self.at, self.steps = at, []

    def stepped(self, spent, history):
        self.steps.append(history.steps)
        if history.steps == self.at:
            raise KeyboardInterrupt


@pytest.mark.usefixtures("unexported")
def test_an_interrupted_run_ends_as_an_unbroken_one_does(plan, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_EVERY", 0)
    plan, resumed = replace(plan, steps=4), Interrupter()
    with pytest.raises(KeyboardInterrupt):
        pipeline.train(plan, Interrupter(at=2))
    whole = pipeline.train(replace(plan, out=plan.out.with_name("whole")), Watcher())
    torch.testing.assert_close(pipeline.train(plan, resumed), whole)
    assert resumed.steps == [3, 4]

    with pytest.raises(DatasetError, match="other starting weights and seed; use a new folder"):
        pipeline.train(replace(plan, seed=1), Watcher())
    write(plan.out / "checkpoint.safetensors", "half")
    with pytest.raises(DatasetError, match="is damaged"):
        pipeline.train(plan, Watcher())


@pytest.mark.usefixtures("unexported")
def test_a_time_budget_ends_the_run(plan, monkeypatch):
    seconds, watcher = iter(range(0, 1000, 10)), Interrupter()
    monkeypatch.setattr(trainer, "monotonic", lambda: next(seconds))
    pipeline.train(replace(plan, steps=None, minutes=0.5), watcher)
    assert watcher.steps == [1, 2, 3]


@pytest.mark.usefixtures("unexported")
def test_mixed_precision_gives_nearly_the_same_loss(plan, monkeypatch):
    """On a CPU, in bfloat16: the nearest to CUDA that a test can come without one."""
    losses, watcher = [], Watcher()
    watcher.stepped = lambda _, history: losses.append(history.losses[-1])
    for half in None, torch.bfloat16:
        team = replace(CPU, half=half)
        monkeypatch.setattr(pipeline, "assemble", lambda team=team: nullcontext(team))
        pipeline.train(replace(plan, steps=1, out=plan.out / str(half)), watcher)
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.05)


@pytest.mark.usefixtures("unexported")
def test_the_backbones_early_layers_are_frozen_for_the_first_half(plan, backbone, monkeypatch):
    monkeypatch.setattr(trainer, "_CHECKPOINT_EVERY", 0)
    plan = replace(plan, architecture=Architecture.EFFICIENTNET_PANET, backbone=backbone)
    start = set_up(plan, CPU, Watcher()).network.state_dict()

    def changed():
        saved = load_file(plan.out / "checkpoint.safetensors")
        layers = "backbone.stem.0.weight", "backbone.stages.6.0.0.0.weight"
        return [not saved[f"network/{layer}"].equal(start[layer]) for layer in layers]

    with pytest.raises(KeyboardInterrupt):
        pipeline.train(plan, Interrupter(at=1))
    assert changed() == [False, True]
    pipeline.train(plan, Watcher())
    assert changed() == [True, True]


def test_weights_from_before_the_context_block_are_still_a_start(plan, tmp_path):
    whole = Weights.load("sticky-card").tensors
    old = {key: value for key, value in whole.items() if not key.startswith("context.")}
    save_file(old, tmp_path / "old.safetensors")
    tuned = set_up(replace(plan, start_from=f"{tmp_path}/old.safetensors"), CPU, Watcher()).network
    assert tuned.head[0].weight.equal(whole["head.0.weight"])


@pytest.mark.usefixtures("unexported")
def test_the_wider_weights_of_earlier_releases_are_trained_on_whole(plan, tmp_path):
    wide = Compact(2, widths=(48, 64, 96)).state_dict()
    save_file(wide, tmp_path / "wide.safetensors")
    plan = replace(plan, start_from=f"{tmp_path}/wide.safetensors", architecture="compact")
    tuned = pipeline.train(plan, Watcher())
    torch.testing.assert_close(tuned["head.0.weight"], wide["head.0.weight"], atol=0.01, rtol=0)


@pytest.mark.parametrize("bundled", ["sticky-card", "sticky-card-csg"])
def test_fine_tuning_starts_every_new_class_as_the_mean_of_the_old(plan, bundled):
    tuned = set_up(replace(plan, start_from=bundled), CPU, Watcher()).network.eval()
    original = Weights.load(bundled).network_for(("insect",)).eval()
    images = as_input(torch.tensor(card(1).pixels[None, :128, :128]), CPU.device)
    (boxes, scores), (old_boxes, old_scores) = (n.decode(n(images)) for n in (tuned, original))
    torch.testing.assert_close((boxes, scores), (old_boxes, old_scores.expand(-1, -1, 2)))


@pytest.mark.parametrize(
    ("ways", "background"),
    [
        (["yellow", "yellow"], "yellow"),
        (["white card", "white card"], "white"),
        (["yellow", "blue card"], None),
        (["grow light", "grow light"], None),
    ],
)
def test_a_model_that_knows_one_background_says_so(plan, ways, background):
    photos = [card(seed) for seed in range(len(ways))]
    for photo, way in zip(photos, ways, strict=True):
        photo.pixels = CARDS.get(way, np.asarray)(photo.pixels)
    save_coco(plan.out / "train", photos)
    save_coco(plan.out / "val", [card(9)])
    assert set_up(Plan((plan.out,), plan.out), CPU, Watcher()).description.background == background


def test_photos_are_enlarged_for_tiny_insects(plan):
    tiny = [card(seed, size=(2048, 1536)) for seed in range(2)]
    for split, each in zip(("train", "val"), tiny, strict=True):
        each.boxes[:, 2:] = each.boxes[:, :2] + 12
        save_coco(plan.out / split, [each])
    scale = set_up(Plan((plan.out,), plan.out), CPU, Watcher()).description.scale
    assert (scale.zoom(2048, 1536), scale.px_per_mm) == pytest.approx((1.5, 12))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start_from": "sticky-card", "architecture": "yololite"}, "is a compact network"),
        ({"start_from": __file__}, "not a safetensors file.*pickles are never loaded"),
        ({"start_from": "sticky"}, "no weights at sticky"),
        ({"anchors": "k-means"}, "compact has no anchors"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_before_training(plan, change, cause):
    with pytest.raises(ModelError, match=cause):
        set_up(replace(plan, **change), CPU, Watcher())


def test_a_finished_model_without_its_checkpoint_is_not_overwritten(plan):
    write(plan.out / "mine.safetensors", "weights")
    with pytest.raises(DatasetError, match="holds a model"):
        pipeline.train(plan, Watcher())


def test_a_class_that_is_only_in_the_validation_photos_is_refused(plan):
    save_coco(plan.datasets[0] / "train", [card(0, count=2)])
    with pytest.raises(DatasetError, match="moth is in val but not in train"):
        set_up(plan, CPU, Watcher())
