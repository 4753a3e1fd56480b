"""Where requests go, and what happens when they cannot."""

from typing import Annotated, Final, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PlainValidator, TypeAdapter, field_validator, model_validator

from spanform.config.base import MIB, Duration, FilePath, Section, Size, error_at
from spanform.config.collector import EXPORTER_HINTS
from spanform.config.conventions import conventions_for
from spanform.config.network import Address, ClientTls, HeaderName, HeaderValue, parse_address
from spanform.config.policy import PolicyConfig
from spanform.names import Convention
from spanform.otlp.signals import REQUEST_TYPES, Signal

_Interval = Annotated[Duration, Field(gt=0)]


class Retry(Section):
    enabled: bool = True
    """Try again after an error that may pass."""
    initial_interval: _Interval = 0.1
    """The first pause. A longer one that the backend asks for is honoured."""
    multiplier: float = Field(default=2.0, ge=1)
    """Each pause is this much longer than the last."""
    randomization_factor: float = Field(default=0.5, ge=0, le=1)
    """Each pause varies by this fraction."""
    max_interval: _Interval = 5.0
    """The longest pause."""
    max_elapsed_time: Duration = 0.0
    """Give up after this long. With `0` only the sender's deadline counts, and a queue never gives up."""


class SendingQueue(Section):
    enabled: bool = True
    """`false` switches the section off."""
    directory: FilePath | None = None
    """Where the queue's file is kept. Required."""
    max_size: Size = 1024 * MIB
    """The most bytes of requests that it holds."""
    queue_size: int | None = Field(default=None, gt=0)
    """The most requests that it holds."""
    num_consumers: int = Field(default=4, gt=0, le=100)
    """Requests that are delivered at once."""

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if self.enabled and self.directory is None:
            raise ValueError("the queue is on disk, so it needs a directory")
        return self


class ExporterConfig(PolicyConfig):
    signals: tuple[Signal, ...] = Field(default=("traces", "logs", "metrics"), min_length=1)
    """The signals that it takes."""
    on_failure: Literal["refuse", "drop"] = "refuse"
    """`drop` never holds up or refuses a request for this exporter's sake."""
    retry_on_failure: Retry = Retry()
    sending_queue: SendingQueue = SendingQueue(enabled=False)
    """Acknowledge once a request is on disk, and deliver it from there. Without it, there is no queue."""


class OtlpExporterConfig(ExporterConfig):
    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict)
    """Sent with every request."""
    forward_headers: tuple[HeaderName, ...] = ()
    """Incoming headers to pass on. They win over `headers`."""
    tls: ClientTls = ClientTls()
    timeout: _Interval | None = None
    """For each attempt. Unset means 30 s, or less if the sender would [not wait so long](delivery.md#timeouts)."""


def _grpc_target(endpoint: str) -> tuple[str, Address]:
    scheme, _, rest = endpoint.rpartition("://")
    if scheme.lower() not in ("", "dns", "grpc", "grpcs", "http", "https"):
        raise ValueError("expected HOST:PORT, alone or after grpc://, grpcs://, http:// or https://")
    return scheme.lower(), parse_address(rest.strip("/"))


class GrpcExporterConfig(OtlpExporterConfig):
    endpoint: Annotated[str, AfterValidator(lambda endpoint: _grpc_target(endpoint) and endpoint)]
    """`host:port`. TLS is on unless `tls.insecure` is set or the scheme is `grpc://` or `http://`."""
    compression: Literal["none", "gzip"] = "none"
    """gRPC compresses in the front process, where it limits throughput."""

    @property
    def address(self) -> Address:
        return _grpc_target(self.endpoint)[1]

    @property
    def plaintext(self) -> bool:
        scheme = _grpc_target(self.endpoint)[0]
        return scheme in ("grpc", "http") or (self.tls.insecure and scheme not in ("grpcs", "https"))

    def implied_conventions(self) -> tuple[Convention, ...]:
        return conventions_for(f"//{self.address}", {*self.headers, *self.forward_headers})

    @model_validator(mode="after")
    def _tls_is_possible(self) -> Self:
        if self.tls.insecure_skip_verify:
            raise ValueError("gRPC always verifies: replace tls.insecure_skip_verify with tls.ca_file")
        if self.plaintext and (self.tls.ca_file or self.tls.cert_file):
            raise ValueError("tls names certificates, but the endpoint is plaintext")
        return self


def _http_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        valid = parts.scheme in ("http", "https") and host and parts.port != 0 and " " not in url
    except ValueError:  # its text may quote a password
        valid = False
    if not valid:
        raise ValueError("expected a URL such as http://localhost:4318")
    return url


def signal_in(url: str) -> Signal | None:
    """The signal whose whole URL this is. None for a base URL."""
    path = urlsplit(url).path.rstrip("/")
    return next((signal for signal in REQUEST_TYPES if path.endswith(f"/v1/{signal}")), None)


_Url = Annotated[str, AfterValidator(_http_url)]


class HttpExporterConfig(OtlpExporterConfig):
    endpoint: _Url | None = None
    """The base URL, to which `/v1/traces`, `/v1/logs` or `/v1/metrics` is added."""
    traces_endpoint: _Url | None = None
    """The whole URL for traces."""
    logs_endpoint: _Url | None = None
    """The whole URL for logs."""
    metrics_endpoint: _Url | None = None
    """The whole URL for metrics."""
    proxy_url: _Url | None = None
    """An HTTP proxy to go through."""
    encoding: Literal["proto", "json"] = "proto"
    """The form of the body."""
    compression: Literal["none", "gzip"] = "gzip"
    """Done in the workers."""

    @property
    def urls(self) -> dict[Signal, str]:
        """The URL of each listed signal that has one."""
        urls = {}
        for signal in self.signals:
            if url := getattr(self, f"{signal}_endpoint"):
                urls[signal] = url
            elif self.endpoint:
                base = urlsplit(self.endpoint)
                urls[signal] = base._replace(path=f"{base.path.rstrip('/')}/v1/{signal}").geturl()
        return urls

    def implied_conventions(self) -> tuple[Convention, ...]:
        return conventions_for(self.urls.get("traces", ""), {*self.headers, *self.forward_headers})

    @model_validator(mode="after")
    def _has_urls(self) -> Self:
        missing = [signal for signal in self.signals if signal not in self.urls]
        if not self.urls or (missing and "signals" in self.model_fields_set):
            raise ValueError(f"needs endpoint or {missing[0]}_endpoint")
        if signal := signal_in(self.endpoint or ""):
            raise ValueError(f"endpoint is a base URL: take /v1/{signal} off it, or call it {signal}_endpoint")
        if "authorization" in (*self.headers, *self.forward_headers) and any(
            urlsplit(url).username for url in self.urls.values()
        ):
            raise ValueError("give credentials in the URL or in an authorization header, not in both")
        return self


class Rotation(Section):
    max_megabytes: int = Field(default=100, gt=0)
    """The size in MiB at which the file becomes a backup, with the time in its name."""
    max_backups: int = Field(default=100, ge=0)
    """Older backups than this many are deleted. `0` keeps all."""
    max_days: int = Field(default=0, ge=0)
    """Backups older than this are deleted at the next rotation. `0` keeps all."""
    localtime: bool = False
    """Name backups by local time instead of UTC."""


class FileExporterConfig(ExporterConfig):
    path: FilePath
    """Requests are appended to this file as OTLP/JSON, one on each line."""
    format: Literal["json"] = "json"
    """The only format."""
    rotation: Rotation | None = None
    """Without this section the file grows without limit."""

    @field_validator("rotation", mode="before")
    @classmethod
    def _bare_key_is_not_off(cls, value: object) -> object:
        return {} if value is None else value


EXPORTER_TYPES: Final[dict[str, type[ExporterConfig]]] = {
    "otlp_grpc": GrpcExporterConfig,
    "otlp_http": HttpExporterConfig,
    "file": FileExporterConfig,
}


def _by_type(value: object) -> dict[str, ExporterConfig]:
    """The part of a name before the slash chooses the model."""
    exporters: dict[str, ExporterConfig] = {}
    for name, settings in TypeAdapter(dict[str, object]).validate_python(value or {}).items():
        kind = name.partition("/")[0]
        model = EXPORTER_TYPES.get(kind)
        if model is None:
            unknown = f"unknown type of exporter; expected {', '.join(EXPORTER_TYPES)}, as in file/NAME"
            raise error_at((name,), EXPORTER_HINTS.get(kind, unknown))
        # Going through a dict puts the name into the place that an error reports.
        exporters |= TypeAdapter(dict[str, model]).validate_python({name: settings})  # type: ignore[valid-type]
    return exporters


Exporters = Annotated[dict[str, ExporterConfig], PlainValidator(_by_type)]
