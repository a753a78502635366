"""Raises and clears alerts, each once, and queues the news in the same transaction."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from trapd.agronomy.alerts import Alert, Finding
from trapd.mqtt.messages import AlertNews, topic
from trapd.store import alerts, notices
from trapd.store.sql import Sql


@dataclass(frozen=True)
class Herald:
    origin: Literal["trap", "hub"]
    destinations: Sequence[str]

    def settle(
        self,
        sql: Sql,
        key: str,
        trap: str,
        findings: Iterable[Finding],
        now: datetime,
        *,
        leave_others: bool = False,
    ) -> None:
        """An alert with no finding at all is over: its card, its lure or its rule has gone."""
        unmatched = {(a.kind, a.subject): a for a in alerts.still_open(sql, key)[key]}
        for (kind, subject), finding in {(f.kind, f.subject): f for f in findings}.items():
            alert = unmatched.pop((kind, subject), None)
            if alert and finding.holds is False:
                self._record(sql, key, trap, replace(alert, cleared=now), finding.text)
            elif alert and finding.holds and finding.text != alert.text:
                alerts.save(sql, key, replace(alert, text=finding.text))
            elif finding.holds and not (alert or _is_old_news(sql, key, finding)):
                alert = Alert(secrets.token_hex(8), kind, subject, finding.text, now)
                self._record(sql, key, trap, alert, finding.text)
        for alert in () if leave_others else unmatched.values():
            self._record(sql, key, trap, replace(alert, cleared=now), alert.text)

    def news(self, trap: str, alert: Alert, text: str) -> AlertNews:
        return AlertNews(
            trap=trap,
            id=alert.id,
            origin=self.origin,
            state="cleared" if alert.cleared else "raised",
            kind=alert.kind,
            subject=alert.subject,
            text=text,
            time=(alert.cleared or alert.raised).replace(microsecond=0),
        )

    def _record(self, sql: Sql, key: str, trap: str, alert: Alert, text: str) -> None:
        alerts.save(sql, key, alert)
        if not (alert.cleared and alert.kind.is_news):
            payload = self.news(trap, alert, text).to_json().encode()
            for destination in self.destinations:
                notices.post(sql, destination, topic(trap, "alert"), payload)


def _is_old_news(sql: Sql, key: str, finding: Finding) -> bool:
    return finding.kind.is_news and alerts.was_raised(sql, key, finding.kind, finding.subject)
