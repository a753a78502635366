"""Makes a trap appear in Home Assistant, as a device whose entities read the trap's own topics."""

import json
from itertools import islice
from typing import Any

from paho.mqtt.client import Client

from trapd.agronomy.alerts import Concern
from trapd.mqtt.messages import Status, topic
from trapd.tally import Kind

BIRTH = "homeassistant/status"  # says "online" when Home Assistant wants discovery again

_MOST_CLASSES = 30  # or the message could outgrow what a broker takes


class Introducer:
    """Publishes a trap's discovery once, and again when its classes change."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._sent: dict[str, int] = {}

    def introduce(self, status: Status) -> None:
        address, payload = discovery(status)
        if self._sent.get(address) != hash(payload):
            self._sent[address] = hash(payload)
            self._client.publish(address, payload, qos=1, retain=True)

    def forget(self) -> None:
        self._sent.clear()


def discovery(status: Status) -> tuple[str, str]:
    """Its topic and payload. The trap's id is a whole level, so that an ACL can confine it."""
    trap = status.trap
    entities = _catch(status) | _health(status) | _alerts_and_picture(trap)
    device = {
        "identifiers": [f"trapwatch-{trap}"],
        "name": trap,
        "manufacturer": "Trapwatch",
        "model": f"{status.kind or 'insect'} trap",
    }
    config = {
        "device": device | ({"suggested_area": status.block} if status.block else {}),
        "origin": {"name": "Trapwatch"},
        "components": {
            key: {"unique_id": f"trapwatch-{trap}-{key}", **entity}
            for key, entity in entities.items()
        },
    }
    return f"homeassistant/device/{trap}/trapwatch/config", json.dumps(config)


Entities = dict[str, dict[str, Any]]


def _catch(status: Status) -> Entities:
    """Measurements, not totals: a correction or a new card lowers them."""
    looks = {"state_class": "measurement", "unit_of_measurement": "insects", "icon": "mdi:bug"}
    sensors = {}
    for name in islice(status.present or {}, _MOST_CLASSES):
        for field, title in ("today", "caught today"), ("present", "on the trap"):
            # Escaped in full, since a class's name must stay text inside a Jinja template.
            quoted = "".join(c if c.isalnum() else f"\\U{ord(c):08x}" for c in name)
            value = f"(value_json.{field} or {{}}).get('{quoted}')"
            key = "".join(c if c.isascii() and c.isalnum() else f"_{ord(c):x}" for c in name)
            shown = f"{name.replace('_', ' ').capitalize()} {title}"
            sensors[f"{field}-{key}"] = _from_status(status.trap, "sensor", shown, value) | looks
    return sensors


def _health(status: Status) -> Entities:
    trap, diagnostic = status.trap, {"entity_category": "diagnostic"}
    entities: Entities = {
        "connected": {
            "platform": "binary_sensor",
            "name": "Connected",
            "device_class": "connectivity",
            "state_topic": topic(trap, "available"),
            "payload_on": "online",
            "payload_off": "offline",
            **diagnostic,
        },
        "problem": _listing(trap, "Problem", "problems") | diagnostic,
        "heard": _from_status(trap, "sensor", "Last heard", "value_json.time")
        | {"device_class": "timestamp", **diagnostic},
        "disk": _from_status(trap, "sensor", "Disk free", "(value_json.disk_free / 1e9) | round(1)")
        | {"device_class": "data_size", "unit_of_measurement": "GB", **diagnostic},
    }
    if status.kind is not Kind.LIGHT_SHEET:
        cover = "none if value_json.cover is none else (value_json.cover * 100) | round(1)"
        entities["cover"] = _from_status(trap, "sensor", "Card covered", cover) | {
            "unit_of_measurement": "%",
            "state_class": "measurement",
        }
    return entities


def _alerts_and_picture(trap: str) -> Entities:
    return {
        "alerting": _listing(trap, "Alert", "alerts"),
        "alert": {
            "platform": "event",
            "name": "Last alert",
            "state_topic": topic(trap, "alert"),
            "event_types": [f"{kind}-{end}" for kind in Concern for end in ("raised", "cleared")],
            "value_template": "{{ {'event_type': value_json.kind ~ '-' ~ value_json.state,"
            " 'text': value_json.text} | tojson }}",
        },
        "picture": {
            "platform": "image",
            "name": "Latest photo",
            "image_topic": topic(trap, "preview"),
            "content_type": "image/jpeg",
        },
    }


def _listing(trap: str, name: str, field: str) -> dict[str, Any]:
    state = f"'ON' if value_json.get('{field}') else 'OFF'"
    return _from_status(trap, "binary_sensor", name, state) | {
        "device_class": "problem",
        "json_attributes_topic": topic(trap, "status"),
        "json_attributes_template": f"{{{{ {{'{field}': value_json.get('{field}')}} | tojson }}}}",
    }


def _from_status(trap: str, platform: str, name: str, value: str) -> dict[str, Any]:
    return {
        "platform": platform,
        "name": name,
        "state_topic": topic(trap, "status"),
        "value_template": f"{{{{ {value} }}}}",
    }
