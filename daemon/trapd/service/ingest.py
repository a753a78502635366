"""Puts a folder of old photos through the trap, in the order in which they were taken."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from trapd.days import now
from trapd.errors import TrapError
from trapd.mqtt.messages import Summary
from trapd.service.control import Answerer
from trapd.service.photo_times import UndatedError, photo_time
from trapd.service.requests import Ingest
from trapd.text import printable
from trapdetect import ImageError
from trapdetect.files import read_file
from trapdetect.images import check_decodes

_A_NIGHT = timedelta(hours=18)  # a trap that takes photos only by day, or by night, has no gaps


@dataclass(frozen=True)
class Result:
    path: Path
    summary: Summary | None = None  # None with no error: it was stored before
    error: str | None = None


def ingest(
    photos: list[Path], zone: tzinfo, answer: Answerer, *, file_times: bool
) -> Iterator[Result]:
    dated: list[tuple[datetime, Path]] = []
    for path in photos:
        try:
            dated.append((_time_of(path, zone, file_times=file_times), path))
        except (TrapError, ImageError) as error:
            yield Result(path, error=str(error))
    dated.sort(key=lambda entry: entry[0])  # stable, so names order those of one second

    waits = [b - a for (a, _), (b, _) in pairwise(dated) if a != b]
    longest_wait = max(_A_NIGHT, 3 * median_low(waits or [timedelta(0)]))
    for time, path in dated:
        request = Ingest(name=printable(path.name), time=time, longest_wait=longest_wait)
        try:
            reply = answer(request, read_file(path))
        except ImageError as error:
            yield Result(path, error=str(error))
            continue
        if reply.error and not reply.bad_image:
            raise TrapError(reply.error)
        yield Result(path, reply.summary, reply.error)


def _time_of(path: Path, zone: tzinfo, *, file_times: bool) -> datetime:
    try:
        time = photo_time(path, zone)
    except UndatedError as error:
        check_decodes(read_file(path))  # if it is no photo at all, that is the thing to say
        if not file_times:
            raise TrapError(
                f"{error}; name it like 2024-06-20_14-30-00, or add --file-times"
            ) from None
        time = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
    if time > now() + timedelta(days=1):
        raise TrapError(f"it is dated {time:%Y-%m-%d}, which is in the future")
    return time
