"""One connection to the broker. It acknowledges a message only once that is committed."""

import logging
import threading
import time

from paho.mqtt.client import MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from trapd.config.hub import HubConfig
from trapd.errors import TrapError
from trapd.hub.duties import Duties
from trapd.hub.intake import Intake
from trapd.hub.store import HubStore
from trapd.hub.vetting import Arrival
from trapd.mqtt.client import make_client
from trapd.mqtt.home_assistant import BIRTH
from trapd.mqtt.messages import topic

log = logging.getLogger(__name__)

LEADER = 0

_BATCH, _BATCH_BYTES, _GATHERING = 4000, 32_000_000, 0.5  # messages, bytes and s
_LARGEST_HEARD = 16_000_000  # bytes; the broker drops a larger message, which then shows as a gap
_SESSION = 7 * 24 * 3600  # s for which the broker keeps the leader's messages
_KEEPALIVE = 60  # s


class BrokerError(TrapError):
    pass


class Worker:
    """All on one thread, and never reconnected: a new connection gets a new worker."""

    def __init__(self, config: HubConfig, store: HubStore, number: int) -> None:
        self._config, self._store, self._number = config, store, number
        self._intake = Intake(store)
        self._inbox: list[MQTTMessage] = []
        self._client = client = make_client(config.mqtt, f"trapwatch-hub-{store.id}-{number}")
        self._duties = Duties(config, store, client) if number == LEADER else None
        client.manual_ack_set(True)
        client.on_connect = lambda _c, _u, _f, reason, _p: self._on_connect(reason)
        client.on_subscribe = lambda _c, _u, _m, reasons, _p: self._on_subscribe(reasons)
        client.on_message = lambda _c, _u, message: self._inbox.append(message)
        self.has_connected = False

    def run(self, stop: threading.Event) -> None:
        """Also returns once the leader has gone, so that this process can take its place."""
        self._connect()
        is_behind = False
        try:
            while not stop.is_set():
                self._gather(wait=0 if is_behind else 0.5)
                taken = self._take()
                if self._duties:
                    is_behind = self.has_connected and self._duties.attend(hurried=taken > 100)
                elif self._store.try_lock(LEADER):
                    return
        finally:
            self._client.disconnect()

    def _connect(self) -> None:
        terms = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        # A helper's session ends with it, or the broker would go on dealing messages to it.
        terms.SessionExpiryInterval = _SESSION if self._duties else 0
        terms.ReceiveMaximum, terms.MaximumPacketSize = _BATCH, _LARGEST_HEARD
        host, port, _ = self._config.mqtt.url
        try:
            self._client.connect(host, port, _KEEPALIVE, clean_start=False, properties=terms)
        except OSError as error:
            raise BrokerError(f"cannot connect: {error}") from None

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            raise BrokerError(f"it refuses the connection: {reason}")
        self._client.subscribe(f"$share/hub-{self._store.id}/{topic('+', 'summary')}", qos=1)
        if self._duties:
            self._duties.subscribe()

    def _on_subscribe(self, reasons: list[ReasonCode]) -> None:
        if refusal := next((reason for reason in reasons if reason.is_failure), None):
            raise BrokerError(f"it refuses a subscription: {refusal}; check its ACL")
        if not self.has_connected:
            log.info("worker %d is connected to %s", self._number, self._config.mqtt.url)
        self.has_connected = True

    def _gather(self, wait: float) -> None:
        _check(self._client.loop(wait))
        deadline, size, seen = time.monotonic() + _GATHERING, 0, 0
        while seen < len(self._inbox) < _BATCH and size < _BATCH_BYTES:
            size += len(self._inbox[-1].payload)
            seen = len(self._inbox)
            _check(self._client.loop_read())
            if seen == len(self._inbox) and time.monotonic() < deadline:
                _check(self._client.loop(0.02))

    def _take(self) -> int:
        inbox, self._inbox = self._inbox, []
        arrivals = [Arrival(m.topic, bytes(m.payload), m.retain) for m in inbox]
        if of_traps := [arrival for arrival in arrivals if arrival.topic != BIRTH]:
            statuses = self._intake.take(of_traps)
            if self._duties:
                self._duties.heard(statuses)
        if self._duties and Arrival(BIRTH, b"online") in arrivals:
            self._duties.introduce_all()
        for message in inbox:
            self._client.ack(message.mid, message.qos)
        return len(inbox)


def _check(outcome: MQTTErrorCode) -> None:
    if outcome != MQTTErrorCode.MQTT_ERR_SUCCESS:
        raise BrokerError("the connection was lost")
