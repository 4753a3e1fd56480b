"""Ports are taken before anything else starts, so that a busy one is a quick and clear error."""

import errno
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from aiohttp import web

from spanform.config.base import ConfigError
from spanform.config.network import Address

_BACKLOG: Final = 1024
_NO_SUCH_FAMILY: Final = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)  # `localhost` may name ::1 where IPv6 is off


class Listener:
    """One port on every address of a host name."""

    def __init__(self, address: Address, setting: str) -> None:
        """Raises ConfigError, which names the `setting` to change."""
        self.address = address  # port 0 is replaced by the port that was given to us
        self._sockets: list[socket.socket] = []
        self._setting = setting
        with self._explained():
            self._bind()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError) as error:
            self.release()
            unknown_host = isinstance(error, socket.gaierror | UnicodeError)
            reason = "unknown host" if unknown_host else os.strerror(getattr(error, "errno", 0)).lower()
            raise ConfigError(f"cannot listen on {self.address}: {reason}; change {self._setting}") from None

    def _bind(self) -> None:
        found = socket.getaddrinfo(self.address.host, None, type=socket.SOCK_STREAM)
        hosts = sorted({(family, str(where[0])) for family, _, _, _, where in found})
        for family, host in hosts:
            try:
                bound = _bound_socket(family, Address(host, self.address.port))
            except OSError as error:
                if error.errno in _NO_SUCH_FAMILY and self._sockets:
                    continue
                raise
            self._sockets.append(bound)
            self.address = self.address._replace(port=bound.getsockname()[1])

    def listen(self) -> None:
        """From now on, connections wait for `serve` instead of being refused. Raises ConfigError."""
        with self._explained():
            for bound in self._sockets:
                bound.listen(_BACKLOG)

    async def serve(self, runner: web.AppRunner, tls: ssl.SSLContext | None = None) -> None:
        await runner.setup()
        for bound in self._sockets:
            await web.SockSite(runner, bound, ssl_context=tls, backlog=_BACKLOG).start()

    def release(self) -> list[Address]:
        """Close the sockets, for gRPC to open its own at the returned addresses."""
        addresses = [Address(*bound.getsockname()[:2]) for bound in self._sockets]
        while self._sockets:
            self._sockets.pop().close()
        return addresses


def _bound_socket(family: socket.AddressFamily, address: Address) -> socket.socket:
    bound = socket.socket(family)
    try:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except OSError:
        bound.close()
        raise
    return bound
