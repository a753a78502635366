"""Drains the outbox to the broker, in order, for as long as it takes."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from trapd.config.sections import MqttSection
from trapd.days import now
from trapd.errors import StoreError
from trapd.mqtt.client import LONGEST_PAUSE, make_client
from trapd.mqtt.courier import Courier
from trapd.mqtt.home_assistant import BIRTH, Introducer
from trapd.mqtt.listener import Listener
from trapd.mqtt.messages import Status, topic
from trapd.store import outbox
from trapd.store.database import Database

log = logging.getLogger(__name__)

_BATCH = 100
_KEEPALIVE = 120  # s
_RETRY = 10  # s, after the broker has refused a message
_SESSION = 7 * 24 * 3600  # s for which the broker keeps requests for a trap that is asleep
_LARGEST_HEARD = 65_536  # bytes
_FAREWELL = 3  # s to finish sending when stopped


class Publisher:
    """paho's thread only queues events; this one's own thread acts on them.

    paho resends what is in flight when it reconnects, so a message is handed to it only once.
    """

    def __init__(
        self, settings: MqttSection, trap: str, database: Database, status: Callable[[], Status]
    ) -> None:
        self.connected = False
        self.trouble: str | None = None
        self.is_done = False  # everything has been sent, and the status after it

        self._broker, self._database, self._status = settings.url, database, status
        self._topic = partial(topic, trap)
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)
        self._in_flight: dict[int, int] = {}  # the row of each packet
        self._accepted: list[int] = []
        self._refused = False
        self._not_before = 0.0
        self._connected_at, self._pause = -float("inf"), 1
        self._status_due = False
        self._stop_by: float | None = None
        self._working_since: float | None = None
        self._listener, self._replays = Listener(database), settings.replay

        with database.transaction() as session:
            stream = outbox.state_of(session).stream
        # With the stream in it, two traps that share an id do not throw each other off.
        self._client = self._wire(make_client(settings, f"trapwatch-{trap}-{stream[:8]}"))
        self._courier = Courier(self._client, database)
        self._introducer = Introducer(self._client) if settings.home_assistant else None

    @property
    def complaints(self) -> list[str]:
        clash = "another trap is publishing under this id; give each its own trap.id"
        refusal = f"the broker refuses {self._topic('alert')}; check its ACL"
        is_refused = self._topic("alert") in self._courier.refused
        return [clash] * self._listener.has_heard_a_stranger + [refusal] * is_refused

    def is_stuck(self, seconds: float) -> bool:
        """A broker that is away is no such thing: that needs patience, not a restart."""
        since = self._working_since
        paho_runs = any(thread.name.startswith("paho-mqtt") for thread in threading.enumerate())
        is_slow = since is not None and time.monotonic() - since > seconds
        return is_slow or not (paho_runs and self._thread.is_alive())

    def start(self) -> None:
        self._thread.start()
        terms = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        terms.SessionExpiryInterval, terms.MaximumPacketSize = _SESSION, _LARGEST_HEARD
        host, port, _ = self._broker
        self._client.connect_async(host, port, _KEEPALIVE, clean_start=False, properties=terms)
        self._client.loop_start()

    def wake(self) -> None:
        """There is news: a message in the outbox, or another status."""
        self.is_done = False
        self._events.put(self._on_news)

    def close(self) -> None:
        self._events.put(self._on_stop)
        self._thread.join()
        if self.connected:  # a clean goodbye sends no will
            self._client.publish(self._topic("available"), "offline", retain=True)
        self._client.disconnect()
        # paho's thread may be stuck in a look-up on a dead link, and must not hold up shutdown.
        stopping = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopping.start()
        stopping.join(_FAREWELL)

    def _wire(self, client: Client) -> Client:
        put = self._events.put
        client.will_set(self._topic("available"), "offline", qos=1, retain=True)
        client.on_connect = lambda _c, _u, _f, reason, _p: put(partial(self._on_connect, reason))
        client.on_publish = lambda _c, _u, mid, reason, _p: put(partial(self._on_ack, mid, reason))
        client.on_message = lambda _c, _u, message: put(partial(self._on_message, message))
        client.on_disconnect = lambda *_: put(self._on_disconnect)
        # paho passes no reason, but calls this while it is handling the exception.
        client.on_connect_fail = lambda *_: put(
            partial(self._report, f"cannot connect: {sys.exception()}")
        )
        return client

    def _run(self) -> None:
        while not self._finished():
            deadline = self._stop_by or self._not_before
            wait = deadline - time.monotonic()
            try:
                event = self._events.get(timeout=max(wait, 0) if deadline else None)
            except Empty:
                event, self._not_before = self._on_news, 0
            self._working_since = time.monotonic()
            try:
                event()
                self._send()
            except Exception as error:  # the outbox is safe; this thread must outlive any fault
                self._report(str(error), traceback=not isinstance(error, StoreError))
                self._not_before = time.monotonic() + _RETRY
            self._working_since = None

    def _finished(self) -> bool:
        if self._stop_by is None:
            return False
        return (
            not (self.connected and (self._in_flight or self._courier.is_busy))
            or time.monotonic() > self._stop_by
        )

    def _send(self) -> None:
        if self._in_flight:
            return
        if self._accepted:
            with self._database.transaction() as session:
                outbox.mark_delivered(session, self._accepted, now())
            self._accepted = []
        if not self.connected or self._not_before:
            return
        with self._database.transaction() as session:
            batch = outbox.waiting(session, 1 if self._refused else _BATCH)
        for message in batch:
            self._in_flight[self._client.publish(message.topic, message.payload, qos=1).mid] = (
                message.id
            )
        if not batch:
            self._send_status()
            self._courier.send()
        self.is_done = not (batch or self._courier.is_busy)

    def _send_status(self) -> None:
        if self._status_due:
            self._status_due, status = False, self._status()
            if self._introducer:
                self._introducer.introduce(status)
            self._client.publish(self._topic("status"), status.to_json(), 1, retain=True)

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._report(f"it refuses the connection: {reason}")
            return
        log.info("connected to %s", self._broker)
        # paho forgets its back-off at each connection, and a broker that flaps would get a storm.
        is_flapping = time.monotonic() - self._connected_at < _KEEPALIVE
        self._pause = min(2 * self._pause, LONGEST_PAUSE) if is_flapping else 1
        self._client.reconnect_delay_set(self._pause, LONGEST_PAUSE)
        self._connected_at = time.monotonic()
        self.connected, self.trouble, self._not_before, self._status_due = True, None, 0, True
        self._client.publish(self._topic("available"), "online", qos=1, retain=True)
        self._client.subscribe(self._topic("status"), options=SubscribeOptions(0, noLocal=True))
        if self._replays:
            self._client.subscribe(self._topic("replay"), qos=1)
        if self._introducer:
            self._client.subscribe(BIRTH)

    def _on_message(self, message: MQTTMessage) -> None:
        if message.topic == self._topic("status"):
            had_heard = self._listener.has_heard_a_stranger
            self._listener.on_status(bytes(message.payload), retained=message.retain)
            self._status_due |= self._listener.has_heard_a_stranger and not had_heard
        elif message.topic == BIRTH:
            if self._introducer and message.payload == b"online" and not message.retain:
                self._introducer.forget()
                self._status_due = True
        elif self._replays:
            self._listener.on_replay(bytes(message.payload), retained=message.retain)

    def _on_disconnect(self) -> None:
        if self.connected or not self.trouble:
            self._report("it closed the connection" if not self.connected else "connection lost")
        self.connected = False

    def _on_ack(self, mid: int, reason: ReasonCode) -> None:
        self._courier.on_ack(mid, reason)
        if (row := self._in_flight.pop(mid, None)) is None:
            return
        self._refused = reason.is_failure
        if reason.is_failure:
            self._report(f"it refuses {self._topic('summary')}: {reason}; check the broker's ACL")
            self._not_before = time.monotonic() + _RETRY
        else:
            self._accepted.append(row)
            self.trouble = None

    def _on_news(self) -> None:
        self._status_due = True

    def _on_stop(self) -> None:
        self._stop_by = time.monotonic() + _FAREWELL

    def _report(self, trouble: str, traceback: bool = False) -> None:
        if trouble != self.trouble:  # once, not at every retry for weeks
            log.warning("broker %s: %s; summaries wait", self._broker, trouble, exc_info=traceback)
        self.trouble = trouble
