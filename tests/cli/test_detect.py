import json
import os

import cv2

from tests.support.scenes import jpeg, only_flies


def test_a_line_for_each_image_and_bad_ones_do_not_stop_the_rest(site):
    for name, content in {"a.jpg": b"", "b.jpg": jpeg(4), "c.png": b"text"}.items():
        (site.photos / name).write_bytes(content)
    done = site.run("detect", "photos", "absent.jpg", "--json", status=1)
    empty, good, text, absent = map(json.loads, done.stdout.splitlines())
    assert (good["image"], good["counts"]) == ("photos/b.jpg", only_flies(4))
    assert good["detections"][0].keys() == {"class", "score", "box", "counted"}
    assert good["seconds"] > 0
    for result, cause in (empty, "empty"), (text, "not a JPEG"), (absent, "No such file"):
        assert cause in result["error"]
        assert f"{result['image']}: {result['error']}" in done.stderr


def test_the_table_shows_awkward_names_as_text(site):
    for name in b"[bold]a.jpg", b"\xff\x1b[2J.jpg":
        (site.photos / os.fsdecode(name)).write_bytes(jpeg(3))
    shown = site.run("detect", "photos").stdout
    assert "[bold]a.jpg" in shown
    assert "\x1b" not in shown
    assert shown.split()[-6:] == ["2", "photos", "0", "0", "6", "0"]


def test_annotated_pictures_overwrite_nothing(site):
    for folder in "north", "south":
        (site.photos / folder).mkdir()
        (site.photos / folder / "card.jpg").write_bytes(jpeg(4))
    site.run("detect", "photos", "--annotate", "out")
    pictures = sorted((site.folder / "out").iterdir())
    assert len(pictures) == 2
    original = cv2.imread(str(site.photos / "north/card.jpg"))
    assert (cv2.absdiff(cv2.imread(str(pictures[0])), original)[100:] > 100).sum() > 500


def test_an_empty_folder_or_an_unknown_model_is_an_error(site):
    assert "no photos" in site.run("detect", "photos", status=1).stderr
    assert "sticky-card" in site.run("detect", "a.jpg", "--model", "nope", status=1).stderr
