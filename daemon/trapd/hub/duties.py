"""What only the leading worker does: statuses, gaps, alerts and Home Assistant."""

import time

from paho.mqtt.client import Client
from paho.mqtt.subscribeoptions import SubscribeOptions

from trapd.config.hub import HubConfig
from trapd.days import now
from trapd.hub import gaps, roster
from trapd.hub.rounds import Rounds
from trapd.hub.store import HubStore
from trapd.mqtt.courier import Courier
from trapd.mqtt.home_assistant import BIRTH, Introducer
from trapd.mqtt.messages import Status, topic

_STATUSES_AGAIN = 300  # s; they come at QoS 0, so as to take no summary's place in the queue


class Duties:
    def __init__(self, config: HubConfig, store: HubStore, client: Client) -> None:
        self._config, self._store, self._client = config, store, client
        self._rounds = Rounds(config, store)
        self._courier = Courier(client, store)
        self._introducer = Introducer(client) if config.mqtt.home_assistant else None
        self._checked = self._subscribed = time.monotonic()
        client.on_publish = lambda _c, _u, mid, reason, _p: self._courier.on_ack(mid, reason)

    def subscribe(self) -> None:
        """Not shared, since a shared subscription gets no retained messages."""
        self._client.subscribe(topic("+", "status"))
        once = SubscribeOptions(1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
        self._client.subscribe(topic("+", "preview"), options=once)
        if self._introducer:
            self._client.subscribe(BIRTH)

    def attend(self, *, hurried: bool) -> bool:
        """Returns whether there is more to do at once."""
        if time.monotonic() - self._subscribed > _STATUSES_AGAIN:
            self._subscribed = time.monotonic()
            self._client.subscribe(topic("+", "status"))
        if time.monotonic() - self._checked > 1:
            self._checked = time.monotonic()
            with self._store.writing() as sql:
                requests = gaps.due_requests(sql, now())
            for trap, request in requests:
                self._client.publish(topic(trap, "replay"), request.to_json(), qos=1)
        is_behind = self._rounds.go_on(seconds=0.01 if hurried else 0.1)
        self._courier.send()
        return is_behind

    def heard(self, statuses: list[Status]) -> None:
        if self._introducer:
            for status in statuses:
                self._introducer.introduce(status)

    def introduce_all(self) -> None:
        if self._introducer:
            self._introducer.forget()
            with self._store.reading() as sql:
                self.heard([member.status for member in roster.members(sql, self._config)])
