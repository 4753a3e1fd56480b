"""Where and from whom requests are taken."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from spanform.config.base import MIB, Duration, Secret, Section, Size
from spanform.config.network import Address, Endpoint, HeaderValue, ServerTls

# A bare `grpc:` switches the protocol on, and a bare `auth:` must not switch authentication off.
_Listed = BeforeValidator(lambda value: {} if value is None else value)


def _not_empty(token: Secret) -> Secret:
    if not token.get_secret_value():
        raise ValueError("a token cannot be empty")
    return token


Token = Annotated[HeaderValue, AfterValidator(_not_empty)]


class Auth(Section):
    bearer_tokens: tuple[Token, ...] = Field(min_length=1)
    """Senders must present one of these as `Authorization: Bearer TOKEN`."""


class ServerParameters(Section):
    max_connection_age: Duration = 120.0
    """Ask senders to reconnect after this long, so that new replicas get traffic. `0` is never."""


class Keepalive(Section):
    server_parameters: ServerParameters = ServerParameters()


class GrpcReceiverConfig(Section):
    endpoint: Endpoint = Address("localhost", 4317)
    """Where to listen. Port 0 takes a free port."""
    tls: Annotated[ServerTls | None, _Listed] = None
    """Without it, plaintext."""
    auth: Annotated[Auth | None, _Listed] = None
    """Without it, anyone may send."""
    max_recv_msg_size_mib: int = Field(default=64, gt=0, lt=2048)
    """The largest request, before and after decompression."""
    keepalive: Keepalive = Keepalive()


def _origin(text: str) -> str:
    """As a browser writes it: an address copied from its bar has a slash that would never match."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*[^/?#\s]*|[^/?#\s]+://[^/?#\s]+|null", origin):
        raise ValueError("expected an origin with a scheme and no path, such as https://app.example.com")
    return origin


_FieldName = Annotated[str, Field(pattern=r"^[\w*.-]+$")]


class Cors(Section):
    allowed_origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = Field(min_length=1)
    """The sites whose pages may send. `*` stands for any text, as in `https://*.example.com`."""
    allowed_headers: tuple[_FieldName, ...] = ()
    """Headers that they may send besides `Content-Type` and `Content-Encoding`, such as `Authorization`. `*` is any."""
    exposed_headers: tuple[_FieldName, ...] = ()
    """Headers of the answer that they may read, besides `Retry-After`."""
    max_age: int = Field(default=0, ge=0)
    """Seconds for which a browser may remember the permission. `0` leaves it to the browser."""


class HttpReceiverConfig(Section):
    endpoint: Endpoint = Address("localhost", 4318)
    """Where to listen. Port 0 takes a free port."""
    tls: Annotated[ServerTls | None, _Listed] = None
    """Without it, plaintext."""
    auth: Annotated[Auth | None, _Listed] = None
    """Without it, anyone may send."""
    max_request_body_size: Size = 64 * MIB
    """The largest request, before and after decompression."""
    max_connection_age: Duration = 120.0
    """Close a connection after the first reply past this age. `0` is never."""
    cors: Cors | None = None
    """Without it, browsers let no page send."""


class Protocols(Section):
    grpc: Annotated[GrpcReceiverConfig | None, _Listed] = None
    http: Annotated[HttpReceiverConfig | None, _Listed] = None

    @property
    def listed(self) -> dict[str, GrpcReceiverConfig | HttpReceiverConfig]:
        return {name: receiver for name, receiver in self if receiver}

    @model_validator(mode="after")
    def _one_is_listed(self) -> Self:
        if not self.listed:
            raise ValueError("list grpc, http or both")
        return self


class OtlpReceiver(Section):
    protocols: Protocols = Protocols(grpc=GrpcReceiverConfig(), http=HttpReceiverConfig())


class Receivers(Section):
    otlp: OtlpReceiver = OtlpReceiver()
