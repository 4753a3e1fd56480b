"""A receiver's certificates, which can be renewed while it listens. Connections that are open stay as they are."""

import ssl
from typing import Any

import grpc

from spanform.config.base import ConfigError
from spanform.config.network import ServerTls


class HttpCertificates:
    """`renew` and the constructor raise ConfigError."""

    def __init__(self, tls: ServerTls) -> None:
        self.context = self._present = tls.context()
        self.context.sni_callback = self._choose  # called in every handshake, also one that names no server
        if tls.client_ca_file:  # a resumed session would spare a sender the check against new authorities
            self.context.options |= ssl.OP_NO_TICKET
            self.context.num_tickets = 0

    def renew(self, tls: ServerTls) -> None:
        self._present = tls.context()

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        connection.context = self._present


class GrpcCertificates:
    """`renew` and the constructor raise ConfigError."""

    def __init__(self, tls: ServerTls) -> None:
        self._renewed: list[grpc.ServerCertificateConfiguration] = []
        fetch: Any = self._fetch  # gRPC's stubs leave out the None that it documents
        self.credentials = grpc.dynamic_ssl_server_credentials(_read(tls), fetch, bool(tls.client_ca_file))

    def renew(self, tls: ServerTls) -> None:
        self._renewed = [_read(tls)]

    def _fetch(self) -> grpc.ServerCertificateConfiguration | None:
        """gRPC asks before each handshake, in a thread of its own. None keeps what it has."""
        return self._renewed.pop() if self._renewed else None


def _read(tls: ServerTls) -> grpc.ServerCertificateConfiguration:
    tls.context()  # gRPC would take a bad file without a word
    try:
        authorities = tls.client_ca_file.read_bytes() if tls.client_ca_file else None
        identity = (tls.key_file.read_bytes(), tls.cert_file.read_bytes())
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename}: {error.strerror}") from None
    return grpc.ssl_server_certificate_configuration([identity], authorities)
