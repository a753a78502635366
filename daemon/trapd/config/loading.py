"""Reads the config file, and explains what is wrong with it."""

import os
import tomllib
from pathlib import Path
from typing import get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from trapd.config.hints import did_you_mean
from trapd.config.sections import Config, Section
from trapd.errors import ConfigError

LOCAL_FILE = Path("trapwatch.toml")
SYSTEM_FILE = Path("/etc/trapwatch/trapwatch.toml")
MAX_BYTES = 100_000

_EXAMPLES = {
    "trap": "a [trap] section with id, kind and timezone (`trapctl init` writes one)",
    "trap.id": 'id = "north-3"',
    "trap.kind": 'kind = "sticky", "light-sheet" or "light-tray"',
    "trap.timezone": 'timezone = "Europe/Amsterdam"',
    "storage": 'a [storage] section with dir = "/var/lib/trapwatch"',
    "storage.dir": 'dir = "/var/lib/trapwatch"',
    "mqtt.url": 'url = "mqtt://farm.local:1883"',
}


def find_config(given: Path | None) -> Path | None:
    return given or next((p for p in (LOCAL_FILE, SYSTEM_FILE) if os.path.exists(p)), None)


def load_config(path: Path | None) -> Config:
    path = find_config(path)
    if path is None:
        raise ConfigError(
            f"no {LOCAL_FILE} here and no {SYSTEM_FILE}; run `trapctl init`, or give --config FILE"
        )
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ConfigError(f"{path} is over the limit of {MAX_BYTES // 1000} kB for a config")
        return parse_config(content, path)
    except OSError as error:
        raise ConfigError(f"cannot read the config {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def parse_config(text: str, path: Path) -> Config:
    try:
        return Config.model_validate(tomllib.loads(text), context=path.absolute().parent)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f'{path} is not valid TOML: {error}. Write key = "text", with straight quotes'
        ) from None
    except RecursionError:
        raise ConfigError(f"{path} nests too deeply; no key takes more than a flat list") from None
    except ValidationError as error:
        problems = (f"{path}: {_explain(problem)}" for problem in error.errors())
        raise ConfigError("\n".join(problems)) from None


def _explain(problem: ErrorDetails) -> str:
    where = [str(part) for part in problem["loc"][:2]]
    key = ".".join(where)
    match problem["type"]:
        case "extra_forbidden":
            return f"{key} is not a setting; {_suggest(where)}"
        case "missing" if len(problem["loc"]) <= 2:
            return f"{key} is missing; add {_EXAMPLES.get(key, 'pin = 17, with its GPIO number')}"
        case "missing":
            return f"{key} has too few values"
        case "model_type":
            return f"{key} must be a section; write [{key}] on a line above its keys"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "enum":
        message += f", not {problem['input']!r}"
    return f"{key}: {message}" if key else message


def _suggest(where: list[str]) -> str:
    keys = {name: _keys(field.annotation) for name, field in Config.model_fields.items()}
    *section, typed = where
    if homes := [name for name in keys if typed in keys[name]]:
        return f"move it under [{homes[0]}]"
    choices = keys[section[0]] if section else list(keys)
    return did_you_mean(typed, choices) or f"choose from {', '.join(choices)}"


def _keys(annotation: object) -> list[str]:
    (section,) = (
        option
        for option in get_args(annotation) or (annotation,)
        if isinstance(option, type) and issubclass(option, Section)
    )
    return [field.alias or name for name, field in section.model_fields.items()]
