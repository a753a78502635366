"""Short forms of benchmarks/endurance.py and footprint.py."""

import pytest

from benchmarks import endurance, footprint


def assert_nothing_lost_or_doubled(result):
    assert result["captures"] == result["captures_at_subscriber"] > 3
    assert (result["integrity"], result["clashes"], result["bad_photos"]) == ("ok", 0, 0)
    assert result["trap_total"] == result["subscriber_total"]
    assert result["trap_total"] == pytest.approx(result["simulated_total"], abs=2)


def test_kills_at_random_instants(tmp_path):
    assert_nothing_lost_or_doubled(endurance.kills(tmp_path, times=8, seed=1))


def test_a_season_with_an_outage_and_wrong_clocks(tmp_path):
    result = endurance.season(tmp_path, days=12, per_day=3)
    assert_nothing_lost_or_doubled(result)
    assert result["days_agree"]
    assert result["worst_time_error_s"] < 60
    first, *_, last = (sample for sample in result["samples"] if sample["day"] > 6)
    assert last["daemon_mb"] < first["daemon_mb"] + 10
    assert last["threads"] <= first["threads"] + 2
    assert last["files"] <= first["files"] + 3


def test_memory_on_12_megapixel_frames(tmp_path):
    costs = footprint.daemon_costs(tmp_path, None, captures=1, idle=0.1)
    assert costs["peak_mb"] <= 250
    assert costs["idle_mb"] <= 100
    assert costs["network_bytes"] < 2000


def test_reports_load_nothing_heavy(site):
    site.run("capture")
    site.env["PYTHONPROFILEIMPORTTIME"] = "1"
    for command in "status", "counts":
        imported = site.run(command, status=None).stderr
        assert "trapd.store.reader" in imported
        assert not [name for name in ("sqlalchemy", "numpy", "paho") if f" {name}\n" in imported]
