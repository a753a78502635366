"""Passwords that are kept outside the config file."""

import os
from pathlib import Path

from pydantic import SecretStr

from trapd.errors import ConfigError


def secret(typed: SecretStr | None, file: Path | None, key: str, handed_as: str) -> str | None:
    """What was typed, or else what is in the file that `key` names, or else systemd's."""
    if typed:
        return typed.get_secret_value()
    if (file := file or credential(handed_as)) is None:
        return None
    try:
        return file.read_text("utf-8-sig").strip("\r\n")
    except OSError as error:
        reason = error.strerror
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text"
    raise ConfigError(f"{key}: cannot read {file}: {reason}")


def credential(name: str) -> Path | None:
    """A secret that systemd has handed to the service, and to nobody else."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, name) if folder and Path(folder, name).exists() else None
