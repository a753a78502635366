"""The traps as Prometheus gauges. What is unknown has no sample, and is never zero."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from trapd.farm.view import TrapView
from trapd.tally import Counts

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None


_BY_CLASS: dict[str, tuple[str, Callable[[TrapView], Counts | None]]] = {
    "catch_week": ("Insects caught in the last 7 days", lambda v: v.glance.week),
    "present": ("Insects on the trap at its last good photo", lambda v: v.status.present),
}
_PLAIN: dict[str, tuple[str, Callable[[TrapView], float | None]]] = {
    "week_watched_ratio": ("The share of those days watched", lambda v: v.glance.week_watched),
    "card_cover_ratio": ("The share of the card under insects", lambda v: v.status.cover),
    "alerts": ("Open alerts", lambda v: len(v.alerts) + len(v.own_alerts)),
    "problems": ("Faults that need a person", lambda v: len(v.problems)),
    "last_photo_timestamp_seconds": ("The last photo", lambda v: _seconds(v.glance.last_photo)),
    "last_heard_timestamp_seconds": ("The hub's last news", lambda v: _seconds(v.heard)),
    "outbox_summaries": ("Waiting on the trap", lambda v: v.status.outbox),
    "missing_summaries": ("Which the hub is asking for", lambda v: v.missing),
    "disk_free_bytes": ("On the trap", lambda v: v.status.disk_free or None),
}


@dataclass
class _Traps(Collector):
    views: list[TrapView]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        info = GaugeMetricFamily(
            "trapwatch_trap_info", "Always 1", labels=["trap", "crop", "block"]
        )
        for view in self.views:
            info.add_metric([view.trap.id, view.status.crop or "", view.status.block or ""], 1)
        yield info
        for name, (meaning, counts_of) in _BY_CLASS.items():
            family = GaugeMetricFamily(f"trapwatch_{name}", meaning, labels=["trap", "class"])
            for view in self.views:
                for insect, count in (counts_of(view) or {}).items():
                    family.add_metric([view.trap.id, insect], count)
            yield family
        for name, (meaning, value_of) in _PLAIN.items():
            family = GaugeMetricFamily(f"trapwatch_{name}", meaning, labels=["trap"])
            for view in self.views:
                if (value := value_of(view)) is not None:
                    family.add_metric([view.trap.id], value)
            yield family


def exposition(views: list[TrapView]) -> bytes:
    return generate_latest(_Traps([view for view in views if not view.retired]))
