"""The trap's settings: one strict TOML file."""

from trapd.config.loading import load_config
from trapd.config.sections import Config

__all__ = ["Config", "load_config"]
