"""When an old photo was taken: from its EXIF data, or else from its name."""

import re
import warnings
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from PIL import ExifTags, Image

from trapd.errors import TrapError

_EARLIEST_YEAR = 2001  # cameras whose clock was never set say 1970 or 2000
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_GAP = r"[-_. :]"
_CLOCK = (
    rf"(?:(?:{_GAP}at{_GAP}|[-_. :,]{{1,3}}|t)?"
    rf"(?P<hour>\d\d|\d(?={_GAP}|h))(?:{_GAP}|h)?(?P<minute>\d\d)"
    rf"(?:(?:{_GAP}|m)?(?P<second>\d\d)(?:\.?\d{{3}}|\.?\d{{6}})?)?"
    rf"(?:\s?(?P<half>[ap]m)(?![a-z]))?(?P<zone>z(?![a-z])|\+\d\d:?\d\d|-\d\d:\d\d)?)?(?!\d)"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?P<month>\d\d|\d(?={_GAP})|{'|'.join(_MONTHS)})"
# A look-ahead, so that a false start such as "cam2019_20" does not swallow the date.
_YEAR_FIRST = re.compile(
    rf"(?<!\d)(?={_YEAR}{_GAP}?{_MONTH}{_GAP}?(?P<day>\d\d|(?<={_GAP})\d){_CLOCK})"
)
_YEAR_LAST = re.compile(rf"(?<!\d)(?P<day>\d\d?){_GAP}{_MONTH}{_GAP}{_YEAR}{_CLOCK}")


class UndatedError(TrapError):
    """Nothing in the photo or its name says when it was taken."""


def photo_time(path: Path, zone: tzinfo) -> datetime:
    """In UTC. A time without an offset is taken to be the trap's own."""
    taken = _from_exif(path) or _from_name(path.stem)
    if taken.year < _EARLIEST_YEAR:
        raise UndatedError(f"it is dated {taken.year}, so the camera's clock was not set")
    return taken.replace(tzinfo=taken.tzinfo or zone).astimezone(UTC)


def _from_exif(path: Path) -> datetime | None:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            # Asking a PNG with none in its header would decode all of its pixels.
            if image.format == "PNG" and "exif" not in image.info:
                return None
            exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
        text = exif[ExifTags.Base.DateTimeOriginal].strip("\0 ").replace(":", "-", 2)
        offset = exif.get(ExifTags.Base.OffsetTimeOriginal, "").strip("\0 :")
        taken = datetime.fromisoformat(text + offset)
    except Exception:  # absent or malformed in any of Pillow's many ways; the name may still tell
        return None
    return taken if taken.year >= _EARLIEST_YEAR else None


def _from_name(name: str) -> datetime:
    name = name.lower()
    readings = {_reading(found.groupdict()) for found in _YEAR_FIRST.finditer(name)} - {None}
    if not readings:
        for found in _YEAR_LAST.finditer(name):
            parts = found.groupdict()
            readings |= {
                _reading(parts),
                _reading(parts | {"day": found["month"], "month": found["day"]}),
            }
    times = sorted((reading for reading in readings if reading), key=str)
    if len(times) > 1:
        raise TrapError(
            f"its name could mean {times[0]:%d %B %Y %H:%M} or {times[1]:%d %B %Y %H:%M}; "
            "rename it like 2024-06-20_14-30-00"
        )
    if not times:
        raise UndatedError("neither its EXIF data nor its name gives a time")
    return times[0]


def _reading(parts: dict[str, str | None]) -> datetime | None:
    """None if there is no such date. A date alone means noon."""
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else parts["month"]
    hour = int(parts["hour"] or 12)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'] or '00'}{parts['zone'] or ''}"
    try:
        return datetime.fromisoformat(
            f"{parts['year']}-{month:0>2}-{parts['day']:0>2} {clock.upper()}"
        )
    except ValueError:
        return None
