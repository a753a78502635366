import csv
import io

import pytest

from tests.support.scenes import card, flies, jpeg, only_flies
from trapd.agronomy.table import _as_text
from trapd.devices.jpeg import encode

# Not in order of name. One fly on the 2nd only passes, and nothing is watched from the 4th to 8th.
SEASON = {
    "z_20240601_120000.jpg": 4,
    "y_20240602_120000.jpg": 7,
    "x_20240603_000000.jpg": 6,
    "w_20240609_120000.jpg": 16,
    "v_20240610_120000.jpg": 18,
}


def put(site, photos, folder="photos"):
    (site.folder / folder).mkdir(exist_ok=True)
    for name, count in photos.items():
        (site.folder / folder / name).write_bytes(jpeg(count))


@pytest.fixture
def season(site):
    put(site, SEASON)
    (site.photos / "20240604_120000.jpg").write_bytes(encode(card(flies(9)) // 20))
    assert site.json("ingest", "photos") == {"added": 6, "unusable": 1, "known": 0, "failed": []}
    return site


def test_ingesting_twice_or_the_traps_own_photos_adds_nothing(season):
    for folder in "photos", "data/photos":
        assert season.json("ingest", folder)["known"] == 6
    assert (season.status()["captures"], season.json("counts")["totals"]) == (6, only_flies(18))


def test_counts_show_gaps_and_apply_adjustments_to_their_own_day(season):
    rows = season.json("counts")["rows"]
    assert [row["catch"] and row["catch"]["other_insect"] for row in rows] == [
        4,
        2,
        0,
        *[None] * 5,
        10,
        2,
    ]
    rates = [row["per_trap_day"] and row["per_trap_day"]["other_insect"] for row in rows]
    assert rates == [None, 2, 0, *[None] * 6, 2]
    assert season.json("counts", "--since", "2024-06-02", "--until", "2024/6/3")[
        "totals"
    ] == only_flies(2)
    shown = season.run("counts").stdout
    assert all(text in shown for text in ("gap: 1 unusable", "gap: no photos", "█"))
    assert "year first" in season.run("counts", "--since", "01/06/2024", status=2).stderr


def test_the_export_adds_up_to_the_catch_and_leaves_no_data_empty(season):
    rows = list(csv.DictReader(io.StringIO(season.run("export").stdout)))
    assert sum(int(row["new"] or 0) + int(row["undated"] or 0) for row in rows) == 18
    assert [(row["quality"], row["new"]) for row in rows if not row["class"]] == [("dark", "")]
    assert (rows[0]["time"], rows[0]["utc"]) == ("2024-06-01 12:00:00", "2024-06-01T10:00:00Z")


def test_a_class_name_cannot_be_a_formula():
    assert [_as_text(cell) for cell in ("=1+1", " @x", "fly", -2)] == ["'=1+1", "' @x", "fly", -2]


def test_older_photos_of_a_card_already_counted_add_nothing(season):
    put(season, {"20240530_120000.jpg": 3, "20240606_120000.jpg": 11}, "older")
    (season.folder / "older/20240501_120000.jpg").write_bytes(jpeg(9, seed=5))
    assert season.json("ingest", "older")["added"] == 3
    put(season, {"20240611_120000.jpg": 19}, "newer")
    season.run("ingest", "newer")
    cards = season.json("counts", "--by", "card")["rows"]
    assert [row["catch"]["other_insect"] for row in cards] == [9, 19]


def test_bad_and_undated_photos_are_named_and_the_rest_go_in(site):
    put(site, {"20240601.jpg": 3, "IMG_1.jpg": 5, "01-02-2024.jpg": 1, "20990101.jpg": 1})
    (site.photos / "20240602.jpg").write_bytes(jpeg(4)[:5000])
    (site.photos / "empty.jpg").touch()
    result = site.json("ingest", "photos", status=1)
    errors = {failure["image"]: failure["error"] for failure in result["failed"]}
    assert result["added"] == 1
    for name, cause in {
        "IMG_1": "--file-times",
        "01-02-2024": "could mean",
        "20990101": "future",
        "20240602": "truncated",
        "empty": "empty",
    }.items():
        assert cause in errors[f"photos/{name}.jpg"]
    assert site.json("ingest", "photos", "--file-times", status=1)["added"] == 1


def test_a_light_sheet_reports_nights_with_activity_by_hour(site):
    site.configure('[camera]\nsource = "simulated"\nseed = 3', kind="light-sheet")
    site.run("capture")
    assert site.json("counts")["by"] == "night"
    assert "Arrivals by hour" in site.run("counts").stdout


def test_schedule_lists_photos_and_the_lamp(site):
    lamp = '[lamp]\npin = 17\nfrom = "sunset"'
    site.configure('[schedule]\nat = ["16:00", "8:00"]', lamp, trap="latitude = 52\nlongitude = 5")
    shown = site.run("schedule", "--count", "2").stdout
    assert all(text in shown for text in ("08:00:00 CE", "16:00:00 CE", "lamp on", "lamp off"))
    assert len(site.json("schedule")["captures"]) == 10


def test_a_late_photo_of_another_card_from_the_same_days_is_counted(season):
    (season.photos / "20240605_120000.jpg").write_bytes(jpeg(9, seed=5))
    season.run("ingest", "photos")
    assert season.json("counts")["totals"] == only_flies(18 + 9)
