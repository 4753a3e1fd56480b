"""The settings, and reading them."""

from spanform.config.base import ConfigError
from spanform.config.loader import load_config
from spanform.config.root import Config

__all__ = ["Config", "ConfigError", "load_config"]
