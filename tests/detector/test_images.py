import io
import os
import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from tests.support.scenes import jpeg
from trapdetect import ImageError
from trapdetect.files import find_photos
from trapdetect.formats import read_header
from trapdetect.images import Scale, load_frame

SCALE = Scale(frame_pixels=120 * 80, px_per_mm=1)


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_formats_load_at_the_models_scale(kind, mode):
    frame = load_frame(encoded(Image.new(mode, (963, 642), "white"), kind), SCALE)
    assert (frame.width, frame.height, frame.pixels.shape) == (963, 642, (80, 120, 3))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied(orientation):
    stored = Image.new("RGB", (480, 320))
    stored.paste("white", (0, 0, 160, 80))
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(stored, "JPEG", exif=exif)

    upright, frame = ImageOps.exif_transpose(Image.open(io.BytesIO(data))), load_frame(data, SCALE)
    assert (frame.width, frame.height) == upright.size
    assert cv2.absdiff(frame.pixels, np.array(upright.reduce(4))).mean() < 3


def claiming(width, height):
    data = bytearray(jpeg(0))
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"insect,count\n", "not a JPEG"),
        (lambda: jpeg(3)[:100], "truncated"),
        (lambda: jpeg(3)[:30_000], "truncated"),
        (lambda: encoded(Image.effect_noise((99, 99), 50), "PNG")[:2000], "truncated"),
        (lambda: claiming(40_000, 40_000), "too large: 40000 x 40000"),
        (lambda: claiming(4, 4), "too small"),
        (lambda: np.zeros((64, 64), np.uint8), "expected BGR"),
    ],
)
def test_a_bad_image_is_refused_with_the_cause(make, cause):
    with pytest.raises(ImageError, match=cause):
        load_frame(make(), SCALE)


def test_a_huge_file_or_a_pipe_is_refused_unread(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(5 * 10**9)
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(ImageError, match="too large: 5000 MB"):
        load_frame(tmp_path / "huge.jpg", SCALE)
    with pytest.raises(ImageError, match="not an ordinary file"):
        load_frame(tmp_path / "pipe.jpg", SCALE)


@given(st.sampled_from([b"\xff\xd8\xff\xc0", b"\xff\xd8", b"\x89PNG", b"II*\0"]), st.binary())
def test_any_header_gives_a_size_or_an_image_error(magic, rest):
    with suppress(ImageError):
        assert min(read_header(magic + rest)[1:]) >= 0


def test_folders_are_listed_as_a_person_would(tmp_path):
    (tmp_path / "june").mkdir()
    for name in "IMG_10.JPG", "IMG_9.jpg", "._IMG_9.jpg", "notes.txt", "june/a.png":
        (tmp_path / name).touch()
    found = find_photos([tmp_path, tmp_path / "IMG_9.jpg"])
    assert [path.name for path in found] == ["IMG_9.jpg", "IMG_10.JPG", "a.png"]
