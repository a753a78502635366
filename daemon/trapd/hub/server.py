"""`trapctl hub run`: keeps a worker going through whatever the broker and the database do."""

import logging
import threading
from itertools import count

from trapd.advice.notifier import Notifier
from trapd.config.hub import HubConfig
from trapd.errors import StoreError
from trapd.hub.store import open_store
from trapd.hub.worker import LEADER, BrokerError, Worker
from trapd.service.doorman import dashboard_on_demand
from trapd.service.faults import Faults

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 15  # s
_NOTIFYING = 1_000_000  # the lock of the one process that sends mail
_DIGEST_EVERY = 5  # s


def run_hub(config: HubConfig, stop: threading.Event) -> None:
    notifier = Notifier(config.advice.alerts.urls)
    with open_store(config.database) as store:  # a bad setting should stop it now, in plain sight
        Worker(config, store, LEADER)
    threading.Thread(target=_notify, args=(config, notifier, stop), daemon=True).start()
    pause, trouble = 0.5, ""
    with dashboard_on_demand(config, "hub"):
        log.info("the hub is running")
        while not stop.is_set():
            worker = None
            try:
                with open_store(config.database) as store:
                    number = next(filter(store.try_lock, count(LEADER)))
                    worker = Worker(config, store, number)
                    worker.run(stop)
            except (BrokerError, StoreError) as error:
                if worker and worker.has_connected and isinstance(error, BrokerError):
                    pause, trouble = 0.5, ""
                if str(error) != trouble:  # once, not at every try
                    where = f"broker {config.mqtt.url}: " * isinstance(error, BrokerError)
                    log.warning("%s%s; trying again", where, error)
                stop.wait(pause)
                pause, trouble = min(2 * pause, _LONGEST_PAUSE), str(error)


def _notify(config: HubConfig, notifier: Notifier, stop: threading.Event) -> None:
    faults = Faults()
    while not stop.wait(_DIGEST_EVERY):
        with faults.noted("sending alerts"), open_store(config.database) as store:
            if store.try_lock(_NOTIFYING):
                notifier.deliver(store)
