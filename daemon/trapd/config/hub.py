"""A hub's config file. docs/hub.md describes each key."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, model_validator

from trapd.config import fields
from trapd.config.secrets import secret
from trapd.config.section import Section
from trapd.config.sections import MqttSection, Planting, Site, StorageSection
from trapd.errors import ConfigError

FILE_NAME = "hub.db"


class HubSection(Section):
    name: fields.Name = "Farm"
    timezone: fields.Zone = ZoneInfo("UTC")  # for traps that do not say theirs
    database: SecretStr | None = None
    database_file: fields.Location | None = None
    silent_after: fields.Period = timedelta(hours=3)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("database", "database_file")
        return self


class KnownTrap(Planting):
    id: fields.TrapId
    retired: bool = False


class HubConfig(Site):
    hub: HubSection = Field(default_factory=HubSection)
    storage: StorageSection | None = None
    mqtt: MqttSection
    traps: Annotated[list[KnownTrap], fields.OneOrMore] = Field(default_factory=list)

    @property
    def database(self) -> str | Path:
        """PostgreSQL's URL, or SQLite's file."""
        hub = self.hub
        url = secret(hub.database, hub.database_file, "hub.database_file", "trapwatch.database")
        if url is None and self.storage:
            return self.storage.dir / FILE_NAME
        if url is None:
            raise ConfigError('the hub needs a [storage] section with dir = "...", or hub.database')
        if not url.strip().startswith(("postgresql://", "postgres://")):
            raise ConfigError('hub.database: write it like "postgresql://user@host/trapwatch"')
        return url.strip()
