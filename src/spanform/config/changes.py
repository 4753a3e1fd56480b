"""How two configurations differ, and which of the differences a running service can take up."""

from collections.abc import Iterator
from typing import Final

from spanform.config.base import Section
from spanform.config.normalization import NormalizationConfig
from spanform.config.policy import PolicyConfig, TopLevelPolicyConfig
from spanform.config.root import Config

Key = tuple[str, ...]

# Workers are given these with each request, so a new key of normalization or policy reloads without an entry here.
_PER_REQUEST: Final = NormalizationConfig.model_fields.keys() | TopLevelPolicyConfig.model_fields.keys()


def changed_keys(old: Config, new: Config) -> list[Key]:
    return list(_differences(old, new, ()))


def needs_restart(key: Key) -> bool:
    match key:
        case ("receivers", "otlp", "protocols", _, "auth" | "cors", *_):
            return False
        case ("receivers", "otlp", "protocols", _, "tls", "cert_file" | "key_file"):
            return False
        case ("exporters", _, "tls", "ca_file" | "cert_file" | "key_file"):
            return False
        case ("exporters", _, own, *_):
            return own != "headers" and own not in PolicyConfig.model_fields
        case ("ui", "token") | ("shutdown", _):
            return False
    return key[0] not in _PER_REQUEST


def _differences(old: object, new: object, key: Key) -> Iterator[Key]:
    if isinstance(old, Section) and type(old) is type(new):
        for name, value in old:
            yield from _differences(value, getattr(new, name), (*key, name))
    elif key == ("exporters",) and isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _differences(old.get(name), new.get(name), (*key, name))
    elif old != new:
        yield key
