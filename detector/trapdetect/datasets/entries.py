"""What a label file says, before it has been checked against its photo."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from trapdetect.errors import DatasetError

MAX_LABEL_FILE_BYTES = 200_000_000
MAX_NAME_LENGTH = 100

Corners = tuple[float, float, float, float]  # x and y of two opposite ones


@dataclass(frozen=True)
class Label:
    name: str
    box: Corners
    ignored: bool = False


@dataclass(frozen=True)
class Entry:
    file: Path
    photo: Path
    labels: list[Label]
    size: tuple[float, float] | None = None  # the photo's, as the file has it
    in_shares: bool = False  # boxes are shares of the photo's sides, not pixels


@dataclass
class Problems:
    errors: list[str] = field(default_factory=list)  # these stop training
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def noted(self, where: object) -> Iterator[None]:
        """Note an error and go on, so that one run reports them all."""
        try:
            yield
        except DatasetError as error:
            self.errors.append(f"{where}: {error}")


def rotated(box: Corners, degrees: object) -> Corners:
    """CVAT stores a turned box unturned, with its angle. This is the box around its ellipse."""
    angle = math.radians(number(degrees or 0))
    if not angle:
        return box
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    a, b, cos, sin = box[2] - x, box[3] - y, math.cos(angle), math.sin(angle)
    across, down = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    return x - across, y - down, x + across, y + down


def read_bytes(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_LABEL_FILE_BYTES:
            raise DatasetError(f"it is over the limit of {MAX_LABEL_FILE_BYTES // 10**6} MB")
        return file.read_bytes()
    except OSError as error:
        raise DatasetError(f"cannot read it: {error.strerror}") from None


def read_lines(file: Path) -> list[tuple[int, str]]:
    """The lines that say something, with their numbers."""
    try:
        text = read_bytes(file).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise DatasetError("it is not UTF-8 text; save it again as UTF-8") from None
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def class_name(written: object) -> str:
    name = " ".join(str(written).split()) if isinstance(written, str | int) else ""
    if not name or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise DatasetError(f"a class needs a plain, short name, not {name[:MAX_NAME_LENGTH]!r}")
    return name


def number(written: object) -> float:
    """A decimal comma is read as a point; boxes have no use for a thousands mark."""
    text = str(written).strip()
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE](-\d{1,3}|\+?0?\d))?", text):
        raise DatasetError(f"{text[:40]!r} is not a number that a box can have")
    return float(text.replace(",", "."))


def flag(written: object) -> bool:
    return str(written).strip().lower() in {"1", "1.0", "true", "yes"}


def stated_size(width: object, height: object) -> tuple[float, float] | None:
    """Tools write zeros, blanks and nulls here, and the photo itself knows better."""
    try:
        size = number(width), number(height)
    except DatasetError:
        return None
    return size if min(size) > 0 else None
