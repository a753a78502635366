"""How one trap is doing, as the front page, the API and the metrics tell it."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from trapd.advice.glance import Glance
from trapd.agronomy.alerts import Alert, Concern
from trapd.farm.base import Handle
from trapd.mqtt.messages import Status


@dataclass(frozen=True)
class TrapView:
    trap: Handle
    status: Status
    glance: Glance
    alerts: list[Alert]
    heard: datetime | None = None  # by a hub
    missing: int = 0  # summaries that the hub is still asking for
    retired: bool = False
    overdue_since: datetime | None = None  # even while the hub is in no position to raise an alert

    @property
    def own_alerts(self) -> list[str]:
        """Those that the trap has raised by its own rules, and the hub has not."""
        texts = {alert.text for alert in self.alerts}
        return [] if self.retired else [text for text in self.status.alerts if text not in texts]

    @property
    def problems(self) -> list[str]:
        found = list(self.status.problems)
        if self.missing:
            found.append(f"its counts run low until {self.missing} more summaries arrive")
        if self.overdue_since and all(alert.kind is not Concern.SILENT for alert in self.alerts):
            due = self.overdue_since.astimezone(self.trap.zone)
            found.append(f"a photo was due on {due:%Y-%m-%d %H:%M}")
        return [] if self.retired else found

    @property
    def needs_attention(self) -> bool:
        return bool(self.alerts or self.own_alerts or self.problems)

    @property
    def rank(self) -> tuple[bool, bool, int, str]:
        """Those that most need attention sort first."""
        unnamed = Concern.SILENT.urgency if self.own_alerts else len(Concern)
        urgency = min([unnamed, *(alert.kind.urgency for alert in self.alerts)])
        return self.retired, not self.needs_attention, urgency, self.trap.id

    def as_dict(self) -> dict[str, Any]:
        return {
            "id": self.trap.id,
            "needs_attention": self.needs_attention,
            "alerts": [asdict(alert) for alert in self.alerts],
            "heard": self.heard,
            "missing": self.missing,
            "retired": self.retired,
            **self.glance.model_dump(),
            "status": self.status.model_dump(by_alias=True),
        }
