"""Command-line flags, laid over a file's settings. A flag never loosens what the file restricts."""

import logging
from collections.abc import Mapping
from typing import Any, Final, TypeVar

from pydantic import ValidationError

from spanform.config.base import ConfigError
from spanform.config.exporters import EXPORTER_TYPES, ExporterConfig, signal_in
from spanform.config.loader import problem
from spanform.config.network import parse_address
from spanform.config.policy import PolicyConfig
from spanform.config.receivers import GrpcReceiverConfig, HttpReceiverConfig, OtlpReceiver, Protocols, Receivers
from spanform.config.root import AdminConfig, Config
from spanform.names import Convention

Listener = TypeVar("Listener", GrpcReceiverConfig, HttpReceiverConfig, AdminConfig)

# The values that restrict nothing. Any other value of a policy's key may, so a new key is safe without an entry.
_OPEN_VALUES: Final = {"content": "full", "spans": "all", "originals": "keep"}


def with_flags(
    config: Config,
    *,
    grpc: str | None,
    http: str | None,
    admin: str | None,
    to: str | None,
    workers: int | None,
    ui: bool,
    conventions: tuple[Convention, ...] | None = None,
) -> Config:
    """Raises ConfigError."""
    changes: dict[str, object] = {"workers": workers or config.workers}
    if grpc is not None or http is not None:
        # As in a file, naming one protocol leaves the other off, so no default port is taken unasked.
        listed: dict[str, Any] = (
            config.receivers.otlp.protocols.listed if "receivers" in config.model_fields_set else {}
        )
        for name, endpoint in (("grpc", grpc), ("http", http)):
            if endpoint is not None and name not in listed:
                _check_no_way_around(name, config.receivers.otlp.protocols)
        if grpc is not None:
            listed["grpc"] = _at(listed.get("grpc", GrpcReceiverConfig()), "--grpc", grpc)
        if http is not None:
            listed["http"] = _at(listed.get("http", HttpReceiverConfig()), "--http", http)
        changes["receivers"] = Receivers(otlp=OtlpReceiver(protocols=Protocols(**listed)))
    if admin is not None:
        changes["admin"] = _at(config.admin, "--admin", admin)
    if to is not None:
        changes["exporters"] = dict([exporter_for(to, {})])
        _check_replaceable(config)
    if ui:
        changes["ui"] = config.ui.model_copy(update={"enabled": True})
    config = config.model_copy(update=changes)
    if conventions:
        chosen = {"conventions": conventions}
        exporters = {name: exporter.model_copy(update=chosen) for name, exporter in config.exporters.items()}
        config = config.model_copy(update=chosen | {"exporters": exporters})
    return config


def exporter_for(to: str, headers: Mapping[str, str]) -> tuple[str, ExporterConfig]:
    """The name and settings of the exporter that `--to` describes. Raises ConfigError."""
    scheme = to.partition("://")[0].lower()
    if scheme not in ("grpc", "grpcs", "http", "https"):
        raise ConfigError("--to: expected grpc://HOST:PORT, grpcs://HOST:PORT, or an http:// or https:// URL")
    name = f"otlp_{scheme.removesuffix('s')}"
    try:
        signal = name == "otlp_http" and signal_in(to)
        settings = {f"{signal}_endpoint" if signal else "endpoint": to, "headers": headers}
        return name, EXPORTER_TYPES[name].model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{'--header' if 'headers' in first['loc'] else '--to'}: {problem(first)}") from None
    except ValueError:
        raise ConfigError("--to: not a URL") from None


def _check_no_way_around(added: str, protocols: Protocols) -> None:
    for name, receiver in protocols.listed.items():
        if guards := " and ".join(key for key in ("auth", "tls") if getattr(receiver, key)):
            raise ConfigError(
                f"--{added} would open a port without the {guards} that the file demands for {name}; "
                f"list {added} under receivers.otlp.protocols too, with the settings that it should have"
            )


def _check_replaceable(config: Config) -> None:
    """The exporter of `--to` has the top-level policy, so no exporter that it replaces may have a stricter one."""
    for name, exporter in config.exporters.items():
        rules = (key for key in PolicyConfig.model_fields if key != "conventions")
        if keys := [key for key in rules if _restricts(config, key, getattr(exporter, key))]:
            raise ConfigError(
                f"--to would replace exporters.{name} and lose its policy ({', '.join(keys)}); "
                "move that to the top level of the file, or change the exporter's endpoint there"
            )
    if config.exporters:
        logging.getLogger("spanform.config").warning(f"--to replaces the exporters {', '.join(config.exporters)}")


def _restricts(config: Config, key: str, value: object) -> bool:
    """Whether an exporter with this one key may see less than the top level allows."""
    own = config.policy(PolicyConfig().model_copy(update={key: value}))
    return own != config.policy() and value != _OPEN_VALUES.get(key) and (own.restricts_content or key == "originals")


def _at(listener: Listener, flag: str, endpoint: str) -> Listener:
    try:
        return listener.model_copy(update={"endpoint": parse_address(endpoint)})
    except ValueError as error:
        raise ConfigError(f"{flag} {endpoint}: {error}") from None
