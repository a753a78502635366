"""Checks our discovery against Home Assistant's own schemas and templates.

    python -m benchmarks.home_assistant | ITS_PYTHON -m benchmarks.home_assistant check

Home Assistant needs a newer Python than we do, so the two halves run apart.
"""

import asyncio
import importlib
import json
import sys
import tempfile


def messages() -> dict[str, str]:
    from scripts.simulated_farm import FARM
    from trapd.days import now
    from trapd.mqtt.home_assistant import discovery
    from trapd.mqtt.messages import AlertNews

    *_, last = FARM[0].season(now(), days=3)
    odd = {"present": {**last.present, "o'brien's {{ fly }}": 2}, "today": {"whitefly": 7}}
    status = FARM[0].status(last).model_copy(update=odd | {"alerts": ["92 whitefly in 7d"]})
    told = {"origin": "hub", "state": "raised", "kind": "threshold", "text": "92 whitefly in 7d"}
    alert = AlertNews(trap=status.trap, id="1", subject="whitefly", time=now(), **told)
    topic, config = discovery(status)
    return {"topic": topic, "config": config, "status": status.to_json(), "alert": alert.to_json()}


async def check(said: dict[str, str]) -> None:
    from homeassistant.components.mqtt import discovery, schemas
    from homeassistant.core import HomeAssistant
    from homeassistant.helpers import template

    with tempfile.TemporaryDirectory() as folder:
        hass, config = HomeAssistant(folder), json.loads(said["config"])
        assert discovery.TOPIC_MATCHER.match(said["topic"].removeprefix("homeassistant/"))
        schemas.DEVICE_DISCOVERY_SCHEMA(config)
        for entity in config["components"].values():
            platform = importlib.import_module(
                f"homeassistant.components.mqtt.{entity['platform']}"
            )
            given = {key: value for key, value in entity.items() if key != "platform"}
            taken = platform.DISCOVERY_SCHEMA(given | {"device": config["device"]})
            assert not given.keys() - taken.keys(), "Home Assistant drops a key"
            payload = said.get(given.get("state_topic", "").rpartition("/")[2])
            values = [
                template.Template(text, hass).async_render({"value_json": json.loads(payload)})
                for key, text in given.items()
                if key.endswith("_template")
            ]
            print(f"{entity['platform']:14}{entity['name']:38}{values}")
        await hass.async_stop(force=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["check"]:
        asyncio.run(check(json.load(sys.stdin)))
    else:
        print(json.dumps(messages()))
