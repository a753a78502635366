"""Sends a test alert by every way that a real one would go."""

import secrets
from typing import TYPE_CHECKING

from trapd.advice.alerting import Herald
from trapd.advice.notifier import send, service_of
from trapd.agronomy.alerts import Alert, Concern
from trapd.config import Config
from trapd.days import now
from trapd.mqtt.client import try_broker
from trapd.mqtt.messages import topic

if TYPE_CHECKING:
    from trapd.config.hub import HubConfig


def send_test(config: "Config | HubConfig") -> list[tuple[str, str | None]]:
    """Each destination, with what went wrong there."""
    sender = config.trap.id if isinstance(config, Config) else "hub"
    alert = Alert(secrets.token_hex(8), Concern.TEST, "test", "this is a test; all is well", now())
    news = Herald("trap" if isinstance(config, Config) else "hub", []).news(
        sender, alert, alert.text
    )
    outcomes = [(service_of(url), send(url, [news])) for url in config.advice.alerts.urls]
    if config.mqtt:
        message = topic(sender, "alert"), news.to_json()
        outcomes.append((str(config.mqtt.url), try_broker(config.mqtt, message)))
    return outcomes
