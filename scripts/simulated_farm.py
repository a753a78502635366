"""Invented seasons for a farm's traps, as the messages that they would have sent."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np

from trapd.agronomy.logbook import Deed, Entry
from trapd.devices.jpeg import encode
from trapd.devices.simulated.cards import SimulatedCards
from trapd.devices.simulated.drawing import HEIGHT, WHITE, WIDTH, YELLOW, draw
from trapd.markup import Mark, Markup
from trapd.mqtt.messages import Status, Summary, topic
from trapd.tally import CORRECTION, Kind, Quality, Source
from trapd.worker.preview import draw_preview

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
Flight = tuple[float, float, float]  # insects a day at its peak, days ago, and its width in days

_CARD_LASTS = 21  # days
_FULL = 0.25


@dataclass(frozen=True)
class SimulatedTrap:
    id: str
    flights: dict[str, list[Flight]]
    crop: str = "tomato"
    block: str = "Glasshouse 1"
    kind: Kind = Kind.STICKY
    lure: str | None = None
    away: tuple[float, float] = (0, 0)  # from and to so many days ago
    log: dict[int, tuple[Deed, str, int | None]] = field(default_factory=dict)  # by days ago
    insect_cover: float = 0.0003

    def season(self, end: datetime, days: int, every: timedelta = HOUR) -> Iterator[Summary]:
        rng = np.random.default_rng(list(self.id.encode()))
        present, card, last, seq = Counter[str](), 0, None, 0
        log = dict(self.log)
        for step in range(days * DAY // every, -1, -1):
            time, ago = end - step * every, step * every / DAY
            if self.away[1] <= ago < self.away[0]:
                last = None
                continue
            if card != (card := 1 + int(min(days - ago, days - 1) // _CARD_LASTS)):
                present = Counter()
            new = {
                name: int(rng.poisson(self._rate(name, ago) * (every / DAY)))
                for name in self.flights
            }
            present.update(new)
            heading = {"trap": self.id, "stream": "simulated", "kind": self.kind, "time": time}
            shown = {"model": "simulated", "quality": Quality.GOOD, "card": card, "adjustments": []}
            shown |= {"present": dict(present), "undated": dict.fromkeys(new, 0)}
            warmth = 19 - ago / 12 + 7 * math.sin((time.hour - 9) * math.tau / 24)
            yield Summary(
                **heading,
                **shown,
                seq=(seq := seq + 1),
                source=Source.SIMULATED,
                cover=round(present.total() * self.insect_cover, 3),
                watched_from=last,
                new=new,
                celsius=round(warmth + rng.normal(), 1),
            )
            last = time
            if ago % 1 == 0 and (deed := log.pop(int(ago), None)):
                quiet = {"new": shown["undated"], "log": [Entry(time, *deed, id=f"day{ago:g}")]}
                yield Summary(**heading, **shown, **quiet, seq=(seq := seq + 1), source=CORRECTION)

    def status(self, last: Summary, every: timedelta = HOUR) -> Status:
        return Status(
            **{
                key: getattr(last, key)
                for key in ("trap", "stream", "seq", "time", "kind", "present")
            },
            next_capture=last.time + every,
            paused_until=None,
            clock_trusted=True,
            outbox=0,
            disk_free=21_400_000_000,
            problems=[],
            timezone="Europe/Amsterdam",
            crop=self.crop,
            block=self.block,
            lure=self.lure,
            lure_days=42 if self.lure else None,
            card=last.card,
            cover=last.cover,
            card_full=(last.cover or 0) >= _FULL,
        )

    def preview(self) -> bytes:
        cards = SimulatedCards(sum(self.id.encode()), moths="codling_moth" in self.flights)
        insects, size = cards.insects(16), (WIDTH, HEIGHT) * 2
        marks = [Mark(0, tuple(i.box / size), "insect", new=True) for i in insects[-7:]]
        photo = encode(draw(insects, WHITE if cards.moths else YELLOW))
        return draw_preview(photo, Markup((), (0, 0, 1, 1), marks), f"{self.id}  simulated")

    def retained(self, last: Summary) -> dict[str, str | bytes]:
        return {
            topic(self.id, "status"): self.status(last).to_json(),
            topic(self.id, "preview"): self.preview(),
        }

    def _rate(self, name: str, ago: float) -> float:
        return sum(
            n * math.exp(-(((ago - at) / width) ** 2)) for n, at, width in self.flights[name]
        )


def _glasshouse(whitefly: list[Flight], mirids: float, other: float = 3) -> dict[str, list[Flight]]:
    return {
        "whitefly": [(1, 0, 200), *whitefly],
        "macrolophus": [(mirids, 0, 40)],
        "nesidiocoris": [(0.1, 0, 60)],
        "other_insect": [(other, 10, 100)],
    }


_MOTHS = {"codling_moth": [(4, 24, 9)], "other_insect": [(2, 0, 100)]}

FARM = [
    SimulatedTrap(
        "house1-east",
        _glasshouse([(11, 37, 7), (19, -2, 9)], mirids=0.6),
        away=(24, 20.5),
        log={
            35: (Deed.SPRAY, "soap", None),
            27: (Deed.RELEASE, "macrolophus", 500),
            9: (Deed.COUNT, "whitefly", 31),
        },
    ),
    SimulatedTrap("house1-west", _glasshouse([(6, -3, 7)], mirids=1.5)),
    SimulatedTrap("house2", _glasshouse([(4, 30, 9)], mirids=3), "cucumber", "Glasshouse 2"),
    SimulatedTrap("nursery", _glasshouse([], 0.5, 24), "pepper", "Nursery", insect_cover=0.0007),
    SimulatedTrap(
        "orchard-north", _MOTHS, "apple", "North", lure="codlemone", log={47: (Deed.LURE, "", None)}
    ),
    SimulatedTrap("orchard-south", _MOTHS, "pear", "South", away=(3, -1)),
]

# Examples of the syntax, not advice.
RULES = """
[[threshold]]
class = "whitefly"
catch = 60
crop = ["tomato", "cucumber", "pepper"]

[[trend]]
class = "whitefly"
at_least = 20

[[pest]]
name = "codling moth"
class = "codling_moth"
crop = ["apple", "pear"]
season_starts = {month}
unit = "F"
base = 50
upper = 88
stages = {{ "first hatch" = 250, "second flight" = 1060 }}
"""
