"""How pages word names and times."""

from datetime import date, datetime, timedelta, tzinfo

from trapd.days import now
from trapd.units import spoken


def ago(time: datetime) -> str:
    apart = time - now()
    if abs(apart) < timedelta(minutes=1):
        return "in a moment" if apart > timedelta(0) else "just now"
    length = spoken(apart).split()[0]
    return f"in {length}" if apart > timedelta(0) else f"{length} ago"


def day(when: date, zone: tzinfo | None = None) -> str:
    local = when.astimezone(zone) if isinstance(when, datetime) else when
    return f"{local.day} {local:%b}" + (f" {local.year}" if local.year != now().year else "")


def clock(time: datetime, zone: tzinfo) -> str:
    return f"{day(time, zone)}, {time.astimezone(zone):%H:%M}"


def words(name: str) -> str:
    return name.replace("_", " ")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


ALL = {function.__name__: function for function in (ago, day, clock, words, sentence, spoken)}
