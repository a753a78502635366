"""Now and then, queues a small picture of the trap for the farm."""

import logging
from typing import TYPE_CHECKING

from trapd.config import Config
from trapd.errors import TrapError
from trapd.mqtt.messages import Summary, topic
from trapd.store import notices, outbox, reviews
from trapd.store.database import Database, sql_of
from trapdetect import TrapdetectError

if TYPE_CHECKING:
    from trapd.worker.bench import Bench

log = logging.getLogger(__name__)


def offer_preview(
    config: Config, database: Database, bench: "Bench", summary: Summary, photo: bytes
) -> None:
    """Never fails the capture."""
    if not (config.mqtt and config.mqtt.preview and summary.card and summary.cover is not None):
        return
    try:
        with database.transaction() as session:
            last = outbox.state_of(session).previewed
            if last and abs(summary.time - last) < config.mqtt.preview:
                return
            markup = reviews.markup_of(sql_of(session), summary.card)
        when = f"{summary.time.astimezone(config.trap.timezone):%Y-%m-%d %H:%M}"
        picture = bench.preview(
            photo, markup, f"{summary.trap}  {when}  boxed: the last day's catch"
        )
        with database.transaction() as session:
            outbox.set_state(session, previewed=summary.time)
            address = topic(summary.trap, "preview")
            notices.post(sql_of(session), notices.BROKER, address, picture, retain=True)
    except (TrapError, TrapdetectError) as error:
        log.error("no preview was made: %s", error)
