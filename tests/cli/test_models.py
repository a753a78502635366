import json
import pickle
from dataclasses import replace

import onnx
import pytest

from tests.support.scenes import card, flies, only_flies
from tests.support.site import SIMULATED
from trapdetect import Detector, ModelError
from trapdetect.description import FORMAT
from trapdetect.runtime import BUNDLED

GOOD = (BUNDLED / "sticky-card.onnx").read_bytes()
MINE = ["aphid", "gnat", "thrips", "whitefly"]


def redescribed(**changes):
    model = onnx.load_from_string(GOOD)
    notes = {note.key: note.value for note in model.metadata_props}
    notes["trapwatch"] = json.dumps(json.loads(notes["trapwatch"]) | changes)
    onnx.helper.set_model_props(model, notes)
    return model.SerializeToString()


def with_a_bit_flipped():
    weights = max(onnx.load_from_string(GOOD).graph.initializer, key=lambda t: len(t.raw_data))
    at = GOOD.index(weights.raw_data) + 100
    return GOOD[:at] + bytes([GOOD[at] ^ 1]) + GOOD[at + 1 :]


def test_an_installed_model_is_listed_and_used_by_its_name(site):
    (site.folder / "my-pests.onnx").write_bytes(redescribed(name="my-pests", classes=MINE))
    assert 'model = "my-pests"' in site.run("model", "install", "my-pests.onnx").stdout
    (site.folder / "my-pests.onnx").write_bytes(GOOD)
    assert "--replace" in site.run("model", "install", "my-pests.onnx", status=1).stderr
    assert (
        "cannot name"
        in site.run("model", "install", "my-pests.onnx", "--name=../x", status=1).stderr
    )

    site.configure(SIMULATED, '[detector]\nmodel = "my-pests"\n')
    listed = {
        m["name"]: (m["source"], m["configured"]) for m in site.json("model", "list")["models"]
    }
    assert listed["my-pests"] == ("installed", True)
    assert listed["sticky-card-csg"] == ("bundled", False)
    assert "thrips from a score of" in site.run("model", "info", "my-pests").stdout
    assert list(site.json("capture")["present"]) == MINE


def test_a_damaged_model_is_not_installed(site):
    (site.folder / "mine.onnx").write_bytes(with_a_bit_flipped())
    assert "checksum" in site.run("model", "install", "mine.onnx", status=1).stderr
    assert not list(site.storage.rglob("*.onnx"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD[:100_000], "damaged, or not an ONNX file"),
        (pickle.dumps({"weights": 1}), "a pickle"),
        ((BUNDLED / "sticky-card.safetensors").read_bytes(), "give the .onnx file"),
        (redescribed(format=FORMAT + 1), "needs a newer Trapwatch"),
        (redescribed(classes=["a", "b"], thresholds=[0.5, 0.5]), "not what its description says"),
        (redescribed(classes=["\x1b[2J", *MINE[1:]]), "classes need plain names"),
    ],
    ids=range(6),
)
def test_a_damaged_or_foreign_file_is_refused_with_the_reason(tmp_path, content, cause):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        Detector(tmp_path / "model.onnx")


def test_a_format_1_file_with_one_look_and_no_checksum_still_counts(tmp_path):
    model = onnx.load_from_string(GOOD)
    del model.graph.input[1:], model.graph.output[2:]
    said = json.loads(Detector().description.to_json()) | {"format": 1}
    del said["close_ups"], said["background"]
    onnx.helper.set_model_props(model, {"trapwatch": json.dumps(said)})
    onnx.save(model, tmp_path / "old.onnx")
    old = Detector(tmp_path / "old.onnx")
    assert old.description == replace(Detector().description, close_ups=None, background=None)
    assert old.detect(card(flies(9))).counts == only_flies(9)


def test_bench_times_every_size_and_a_cold_start(site):
    (result,) = site.json("bench", "--model", "light-sheet", "--runs", "1")["models"]
    assert list(result["seconds"]["1"]) == ["0.3", "3.1", "12.6", "18.0"]
    assert 20 < result["cold_start"]["megabytes"] <= 200
