"""Addresses, headers and TLS: the settings that receivers and exporters have in common."""

import ipaddress
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Final, NamedTuple, Self

from pydantic import AfterValidator, PlainValidator, model_validator

from spanform.config.base import ConfigError, FilePath, Secret, Section

_HOST_AND_PORT: Final = re.compile(r"(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<name>[\w.-]*)):(?P<port>\d{1,5})", re.ASCII)
_TRANSPORT_HEADER: Final = re.compile(r"grpc-.*|.*-bin|content-(type|length|encoding)|connection|te|transfer-encoding")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def local(self) -> "Address":
        """Where a program on this machine reaches a server that listens here."""
        return Address("localhost", self.port) if self.host in ("0.0.0.0", "::") else self


def parse_address(value: object) -> Address:
    """`host:port`. As in the Collector, `:port` means all interfaces."""
    found = _HOST_AND_PORT.fullmatch(str(value))
    if not found or int(found["port"]) > 65535:
        raise ValueError("expected HOST:PORT with a port up to 65535, such as localhost:4317")
    return Address(found["ipv6"] or found["name"] or "0.0.0.0", int(found["port"]))


def is_header_text(text: str) -> bool:
    """Whether both gRPC and HTTP can carry it."""
    return text.isascii() and text.isprintable()


def _header_name(name: str) -> str:
    name = name.lower()
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        raise ValueError("a header's name is made of letters, digits, '-', '_' and '.'")
    if _TRANSPORT_HEADER.fullmatch(name):
        raise ValueError("this header belongs to the transport and cannot be set")
    return name


def _header_value(value: Secret) -> Secret:
    text = value.get_secret_value().strip()  # secrets that come from files often end in a line break
    if not is_header_text(text):
        raise ValueError("expected printable ASCII on one line")
    return Secret(text)


Endpoint = Annotated[Address, PlainValidator(parse_address), "host:port"]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[Secret, AfterValidator(_header_value)]


class ServerTls(Section):
    cert_file: FilePath
    """The server's certificate chain, as PEM."""
    key_file: FilePath
    """Its private key, as PEM without a passphrase."""
    client_ca_file: FilePath | None = None
    """Demand client certificates signed by these authorities."""

    def context(self) -> ssl.SSLContext:
        """Raises ConfigError."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        _load_identity(context, self.cert_file, self.key_file)
        if self.client_ca_file:
            with _reading(client_ca_file=self.client_ca_file):
                context.load_verify_locations(self.client_ca_file)
            context.verify_mode = ssl.CERT_REQUIRED
        return context


class ClientTls(Section):
    insecure: bool = False
    """Plaintext, for a gRPC endpoint that has no scheme."""
    insecure_skip_verify: bool = False
    """Accept any server certificate. HTTP only."""
    ca_file: FilePath | None = None
    """Trust these authorities instead of the usual ones."""
    cert_file: FilePath | None = None
    """A client certificate, for mutual TLS."""
    key_file: FilePath | None = None
    """Its private key."""
    server_name_override: str | None = None
    """The name to expect in the server's certificate."""

    @model_validator(mode="after")
    def _key_goes_with_certificate(self) -> Self:
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("cert_file and key_file go together")
        return self

    def context(self) -> ssl.SSLContext:
        """Raises ConfigError."""
        with _reading(ca_file=self.ca_file):
            context = ssl.create_default_context(cafile=self.ca_file)
        if self.cert_file and self.key_file:
            _load_identity(context, self.cert_file, self.key_file)
        if self.insecure_skip_verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context


def _load_identity(context: ssl.SSLContext, cert_file: Path, key_file: Path) -> None:
    with _reading(cert_file=cert_file, key_file=key_file):
        context.load_cert_chain(cert_file, key_file, password="")  # never ask on the terminal


@contextmanager
def _reading(**files: Path | None) -> Iterator[None]:
    """OpenSSL's errors do not say which file they are about."""
    named = {f"tls.{key} {path}": path for key, path in files.items() if path}
    for name, path in named.items():
        try:
            path.open("rb").close()
        except OSError as error:
            raise ConfigError(f"cannot read {name}: {error.strerror}") from None
    try:
        yield
    except ssl.SSLError as error:
        mismatch = error.reason == "KEY_VALUES_MISMATCH"
        problem = "the key is not this certificate's" if mismatch else "expected PEM without a passphrase"
        raise ConfigError(f"cannot use {' and '.join(named)}: {problem}") from None
