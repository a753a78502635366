"""Reads the config file, and explains what is wrong with it."""

import os
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from trapd.config.hints import did_you_mean
from trapd.config.section import Section
from trapd.config.sections import Config, Site
from trapd.errors import ConfigError

if TYPE_CHECKING:
    from trapd.config.hub import HubConfig

Document = dict[str, Any]
S = TypeVar("S", bound=Site)

LOCAL_FILE = Path("trapwatch.toml")
SYSTEM_FILE = Path("/etc/trapwatch/trapwatch.toml")
MAX_BYTES = 500_000

_ADVICE = "threshold", "trend", "ratio", "pest", "weather", "alerts"
_HUBS = "hub", "traps"
_EXAMPLES = {
    "pin": "pin = 17, with its GPIO number",
    "unit": 'unit = "C" or "F"',
    "mqtt": 'an [mqtt] section with url = "mqtt://farm.local:1883"',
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
    path, document = _read(path)
    return _validated(Config, document, path)


def load_hub_config(path: Path | None) -> "HubConfig":
    from trapd.config.hub import HubConfig

    path, document = _read(path)
    return _validated(HubConfig, document, path)


def load_either(path: Path | None) -> "Config | HubConfig":
    """A file without a [trap] section is a hub's."""
    path, document = _read(path)
    if "trap" in document:
        return _validated(Config, document, path)
    from trapd.config.hub import HubConfig

    return _validated(HubConfig, document, path)


def parse_config(text: str, path: Path) -> Config:
    return _validated(Config, _parsed(text, path), path)


def _read(path: Path | None) -> tuple[Path, Document]:
    path = find_config(path)
    if path is None:
        raise ConfigError(
            f"no {LOCAL_FILE} here and no {SYSTEM_FILE}; run `trapctl init`, or give --config FILE"
        )
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read the config {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} is over the limit of {MAX_BYTES // 1000} kB for a config")
    return path, _parsed(content, path)


def _parsed(text: str, path: Path) -> Document:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f'{path} is not valid TOML: {error}. Write key = "text", with straight quotes'
        ) from None
    except RecursionError:
        raise ConfigError(f"{path} nests too deeply; no key takes more than a flat list") from None


def _validated(kind: type[S], document: Document, path: Path) -> S:
    """One file may serve both a trap and a hub: each passes over the other's sections."""
    if isinstance(document.get("trap"), list):
        raise ConfigError(f"{path}: write [trap] on a trap, or [[traps]] on a hub; not [[trap]]")
    rules = {name: document.pop(name) for name in _ADVICE if name in document}
    others = {*_HUBS, *Config.model_fields} - {*kind.model_fields}
    own = {name: section for name, section in document.items() if name not in others}
    try:
        site = kind.model_validate(own, context=path.absolute())
        if rules:
            site._advice = site.advice.model_validate(rules, context=path.absolute())
    except ValidationError as error:
        problems = (f"{path}: {_explain(problem, kind)}" for problem in error.errors())
        raise ConfigError("\n".join(problems)) from None
    return site


def _explain(problem: ErrorDetails, kind: type[Site]) -> str:
    place = list(problem["loc"])
    number = place.pop(1) if place[1:] and isinstance(place[1], int) else None  # of a [[table]]
    where = [str(part) for part in place[:2]]
    key = ".".join(map(str, place[:3]) if "stages" in where else where) + (
        f" (in number {number + 1})" if isinstance(number, int) else ""
    )
    match problem["type"]:
        case "extra_forbidden":
            return f"{key} is not a setting; {_suggest(where, kind)}"
        case "missing" if len(place) <= 2:
            example = _EXAMPLES.get(key) or _EXAMPLES.get(where[-1])
            return f"{key} is missing; add {example or 'it'}"
        case "missing":
            return f"{key} has too few values"
        case "model_type":
            return f"{key} must be a section; write [{key}] on a line above its keys"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "enum":
        message += f", not {problem['input']!r}"
    return f"{key}: {message}" if key else message


def _suggest(where: list[str], kind: type[Site]) -> str:
    from trapd.config.advice import Advice

    sections = kind.model_fields | Advice.model_fields
    keys = {name: _keys(field.annotation) for name, field in sections.items()}
    *section, typed = where
    if section and section[0] in _ADVICE:
        return f"choose from {', '.join(keys[section[0]])}"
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
