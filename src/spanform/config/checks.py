"""Checks that matter only where the service runs, so that its file also serves the other commands."""

from itertools import combinations
from urllib.parse import urlsplit

from spanform.config.base import ConfigError
from spanform.config.exporters import ExporterConfig, GrpcExporterConfig, HttpExporterConfig, OtlpExporterConfig
from spanform.config.network import Address, ClientTls, ServerTls
from spanform.config.root import Config


def check_for_serving(config: Config) -> None:
    """Raises ConfigError for a page open to all, unusable certificates, or two uses of one port."""
    if config.ui.enabled and not (config.admin.endpoint.is_loopback or config.ui.token):
        raise ConfigError(
            f"ui.token: the page shows prompts, and {config.admin.endpoint} is not a loopback address; "
            'set a token in the configuration, such as `ui: {token: "${env:UI_TOKEN}"}`'
        )
    receivers = config.receivers.otlp.protocols.listed
    for name, receiver in receivers.items():
        _check_tls(f"receivers.otlp.protocols.{name}", receiver.tls)
    ports = {f"receivers.otlp.protocols.{name}": receiver.endpoint for name, receiver in receivers.items()}
    for (one, address), (other, again) in combinations((ports | {"admin": config.admin.endpoint}).items(), 2):
        if _is_same(address.local, again.local):
            raise ConfigError(f"{one}.endpoint and {other}.endpoint are both on port {address.port}; change one")
    ours = {receiver.endpoint.local for receiver in receivers.values()}
    for name, exporter in config.exporters.items():
        if isinstance(exporter, OtlpExporterConfig) and exporter.tls != ClientTls():
            _check_tls(f"exporters.{name}", exporter.tls)
        for address in _addresses(exporter):
            if any(_is_same(address.local, own) for own in ours):
                raise ConfigError(
                    f"exporters.{name}: {address} is this service's own receiver; change one of the ports"
                )


def _check_tls(key: str, tls: ServerTls | ClientTls | None) -> None:
    try:
        if tls:
            tls.context()
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None


def _addresses(exporter: ExporterConfig) -> list[Address]:
    if isinstance(exporter, HttpExporterConfig):
        return [Address(url.hostname or "", url.port or 0) for url in map(urlsplit, exporter.urls.values())]
    return [exporter.address] if isinstance(exporter, GrpcExporterConfig) else []


def _is_same(one: Address, other: Address) -> bool:
    same_host = one.host == other.host or {one.host, other.host} == {"localhost", "127.0.0.1"}
    return same_host and one.port == other.port != 0
