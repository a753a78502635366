"""Sends queued alerts to mail, chat and webhooks, until each has taken them."""

import hashlib
import json
import logging
import subprocess
import sys
import time
from collections.abc import Sequence

from trapd.mqtt.messages import AlertNews
from trapd.store import notices
from trapd.store.sql import Store

log = logging.getLogger(__name__)

RETRY = 300  # s

_IN_A_MESSAGE = 1000  # alerts, so that a farm whose link is down gets one mail
_LISTED = 30
_PATIENCE = 60  # s


class Notifier:
    def __init__(self, urls: Sequence[str]) -> None:
        # A URL holds a secret, so the queue has only its digest.
        self._urls = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls}
        self._failed_at: dict[str, float] = {}
        self.troubles: dict[str, str] = {}

    def deliver(self, store: Store) -> None:
        with store.reading() as sql:
            destinations = notices.destinations(sql) - {notices.BROKER}
        if notices.PEOPLE in destinations:
            with store.writing() as sql:
                notices.hand_out(sql, self._urls)
            destinations = destinations - {notices.PEOPLE} | {*self._urls}
        for destination in destinations:
            if destination not in self._urls:
                log.warning("dropping the alerts for an address that is no longer in the config")
                with store.writing() as sql:
                    notices.abandon(sql, destination)
            elif time.monotonic() - self._failed_at.get(destination, -RETRY) >= RETRY:
                self._deliver_to(destination, store)

    def _deliver_to(self, destination: str, store: Store) -> None:
        with store.reading() as sql:
            waiting = notices.waiting(sql, destination, _IN_A_MESSAGE)
        url = self._urls[destination]
        if trouble := send(url, [AlertNews.model_validate_json(n.payload) for n in waiting]):
            trouble = f"alerts wait for {service_of(url)}: {trouble}"
            if self.troubles.get(destination) != trouble:
                log.warning("%s", trouble)
            self._failed_at[destination], self.troubles[destination] = time.monotonic(), trouble
            return
        self.troubles.pop(destination, None)
        with store.writing() as sql:
            notices.done(sql, [notice.id for notice in waiting])


def service_of(url: str) -> str:
    """As much of a URL as is safe to show."""
    scheme, found, _ = url.partition("://")
    return f"{scheme}://" if found and scheme.isalnum() else "a URL without a scheme"


def send(url: str, alerts: Sequence[AlertNews]) -> str | None:
    """What went wrong, if anything. Apprise is large and can hang, so it has its own process."""
    lines = [f"{a.trap}: {'cleared: ' * (a.state == 'cleared')}{a.text}" for a in alerts]
    first, more = alerts[0], [f"and {len(lines) - _LISTED} more"] * (len(lines) > _LISTED)
    about = (
        f"{first.trap} {first.kind} {first.state}" if len(lines) == 1 else f"{len(lines)} alerts"
    )
    letter = {
        "url": url,
        "title": f"Trapwatch: {about}",
        "body": "\n".join(lines[:_LISTED] + more),
        "warning": any(alert.state == "raised" for alert in alerts),
    }
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "trapd.advice.postman"],
            input=json.dumps(letter),
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_PATIENCE}s"
    return (done.stdout.strip() or "Apprise failed") if done.returncode else None
