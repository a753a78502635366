"""Takes alerts and previews from their queue to the broker, for a trap or a hub."""

import logging

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from trapd.store import notices
from trapd.store.sql import Store

log = logging.getLogger(__name__)

_BATCH = 100


class Courier:
    def __init__(self, client: Client, store: Store) -> None:
        self._client, self._store = client, store
        self._in_flight: dict[int, notices.Notice] = {}
        self._answered: list[int] = []
        self.refused: set[str] = set()  # topics

    @property
    def is_busy(self) -> bool:
        return bool(self._in_flight)

    def send(self) -> None:
        if self._in_flight:
            return
        if self._answered:
            with self._store.writing() as sql:
                notices.done(sql, self._answered)
            self._answered = []
        with self._store.reading() as sql:
            batch = notices.waiting(sql, notices.BROKER, _BATCH)
        for notice in batch:
            sent = self._client.publish(notice.topic, notice.payload, 1, bool(notice.retain))
            self._in_flight[sent.mid] = notice

    def on_ack(self, mid: int, reason: ReasonCode) -> None:
        """One that the broker's ACL refuses is dropped, so that it holds up nothing."""
        if (notice := self._in_flight.pop(mid, None)) is None:
            return
        self._answered.append(notice.id)
        if not reason.is_failure:
            self.refused.discard(notice.topic)
        elif notice.topic not in self.refused:
            log.warning("the broker refuses %s: %s; check its ACL", notice.topic, reason)
            self.refused.add(notice.topic)
