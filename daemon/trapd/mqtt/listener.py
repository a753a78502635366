"""What the trap hears from the broker: requests to send again, and other traps using its id."""

import logging
import time

from pydantic import ValidationError

from trapd.mqtt.messages import Message, ReplayRequest
from trapd.store import outbox
from trapd.store.database import Database

log = logging.getLogger(__name__)

REPLAYS_IN_AN_HOUR = 50_000  # summaries; the link may be metered
_LEAST_COST = 25  # of a request, so that a flood of empty ones is stopped too
_CLASH_REMEMBERED = 24 * 3600  # s


class Listener:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._allowance, self._renewed = REPLAYS_IN_AN_HOUR, time.monotonic()
        self._stranger_heard = -float("inf")

    @property
    def has_heard_a_stranger(self) -> bool:
        return time.monotonic() - self._stranger_heard < _CLASH_REMEMBERED

    def on_replay(self, payload: bytes, *, retained: bool) -> None:
        if time.monotonic() - self._renewed > 3600:
            self._allowance, self._renewed = REPLAYS_IN_AN_HOUR, time.monotonic()
        if retained or self._allowance <= 0:  # a retained one would be heard at every connection
            return
        count = 0
        try:
            wanted = ReplayRequest.model_validate_json(payload)
        except ValidationError as error:
            first = error.errors()[0]
            log.warning("a replay request is ignored: %s %s", first["loc"] or "", first["msg"])
        else:
            with self._database.transaction() as session:
                count = outbox.send_again(
                    session, wanted.stream, wanted.first, wanted.last, self._allowance
                )
            log.info("summaries asked for again: %d", count)
        self._allowance -= max(count, _LEAST_COST)
        if self._allowance <= 0:
            log.warning("replay is over its limit of %d an hour", REPLAYS_IN_AN_HOUR)

    def on_status(self, payload: bytes, *, retained: bool) -> None:
        try:
            heard = Message.model_validate_json(payload)
        except ValidationError:
            return
        with self._database.transaction() as session:
            own = outbox.state_of(session).stream
            if heard.stream == own:
                return
            # The broker may still hold the status from before a restore or a new SD card.
            began = outbox.first_delivery(session, own)
            if retained and (began is None or heard.time <= began):
                return
        if not self.has_heard_a_stranger:
            log.error("another trap is publishing as %s", heard.trap)
        self._stranger_heard = time.monotonic()
