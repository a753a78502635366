from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from trapd.errors import TrapError
from trapd.service.photo_times import photo_time

ZONE = ZoneInfo("Europe/Amsterdam")


@pytest.mark.parametrize(
    ("name", "utc"),
    [
        ("20220728232155-00-69", "2022-07-28 21:21:55"),
        ("0a5bb6f4.2020-06-20_20-19-15", "2020-06-20 18:19:15"),
        ("63-20190826004552-01", "2019-08-25 22:45:52"),
        ("PXL_20240620_143000123", "2024-06-20 12:30:00"),
        ("20240620T143000Z-3ac79759", "2024-06-20 14:30:00"),
        ("2024-06-20T14:30:00+05:30", "2024-06-20 09:00:00"),
        ("WhatsApp Image 2024-06-20 at 2.30.05 PM", "2024-06-20 12:30:05"),
        ("trap 2024-6-2 9h05", "2024-06-02 07:05:00"),
        ("20.06.2024 14.30", "2024-06-20 12:30:00"),
        ("cam2019_2024_06_20__14_30_00", "2024-06-20 12:30:00"),
        ("2024-06-20 - 14-30-00", "2024-06-20 12:30:00"),
        ("2024-06-20T14:30:00-05:00", "2024-06-20 19:30:00"),
        ("06-20-2024", "2024-06-20 10:00:00"),
        ("3-Jun-2024", "2024-06-03 10:00:00"),
        ("2024-01-20", "2024-01-20 11:00:00"),
    ],
)
def test_times_in_names(name, utc):
    assert photo_time(Path(f"{name}.jpg"), ZONE) == datetime.fromisoformat(utc + "Z")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("01-02-2024", "02 January 2024.*01 February 2024"),
        ("2024-06-01_to_2024-06-08", "could mean"),
        ("IMG_0105", "neither its EXIF data nor its name"),
        ("2024-13-45", "neither"),
        ("19700101_000000", "clock was not set"),
    ],
)
def test_a_doubtful_name_is_refused_with_the_reason(name, cause):
    with pytest.raises(TrapError, match=cause):
        photo_time(Path(f"{name}.jpg"), ZONE)


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2099, 1, 1)),
    st.sampled_from(["%Y%m%d%H%M%S", "%Y-%m-%d_%H-%M-%S", "%Y%m%d_%H%M%S", "%Y.%m.%d %H.%M.%S"]),
    st.sampled_from(["", "IMG_", "north-3_", "63-"]),
)
def test_any_time_reads_back(time, pattern, prefix):
    read = photo_time(Path(f"{prefix}{time:{pattern}}.jpg"), UTC)
    assert read == time.replace(microsecond=0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("tags", "utc"),
    [
        ({0x9003: "2023:05:01 10:00:00"}, "2023-05-01 08:00"),
        ({0x9003: "2023:05:01 10:00:00", 0x9011: "-04:00"}, "2023-05-01 14:00"),
        ({0x9003: "0000:00:00 00:00:00"}, "2024-06-20 10:00"),
        ({0x9003: "2000:01:01 00:00:07"}, "2024-06-20 10:00"),
    ],
)
def test_exif_comes_first_if_the_cameras_clock_was_set(tmp_path, tags, utc):
    exif = Image.Exif()
    exif[0x8769] = tags
    Image.new("RGB", (64, 64)).save(tmp_path / "2024-06-20.jpg", exif=exif)
    assert photo_time(tmp_path / "2024-06-20.jpg", ZONE) == datetime.fromisoformat(utc + "Z")
