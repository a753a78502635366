"""Writes the MQTT messages' JSON Schemas into docs/schemas."""

import json
from pathlib import Path

from trapd.mqtt.messages import AlertNews, ReplayRequest, Status, Summary

FOLDER = Path(__file__).parents[1] / "docs/schemas"
MESSAGES = {"summary": Summary, "status": Status, "alert": AlertNews, "replay": ReplayRequest}


def schema_of(leaf: str) -> dict[str, object]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | MESSAGES[leaf].model_json_schema()


if __name__ == "__main__":
    for name in MESSAGES:
        (FOLDER / f"{name}.json").write_text(json.dumps(schema_of(name), indent=1) + "\n")
