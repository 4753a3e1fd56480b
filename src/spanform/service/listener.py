"""Ports are taken before anything else starts, so that a busy one is a quick and clear error."""

import errno
import os
import socket
import ssl

from aiohttp import web

from spanform.config.base import ConfigError
from spanform.config.network import Address

_NO_SUCH_FAMILY = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)  # `localhost` may name ::1 where IPv6 is off


class Listener:
    """One port on every address of a host name."""

    def __init__(self, address: Address, setting: str) -> None:
        """Raises ConfigError, which names the `setting` to change."""
        self.address = address  # port 0 is replaced by the port that was given to us
        self._sockets: list[socket.socket] = []
        try:
            self._bind()
        except (OSError, UnicodeError) as error:
            self.release()
            unknown_host = isinstance(error, socket.gaierror | UnicodeError)
            reason = "unknown host" if unknown_host else os.strerror(getattr(error, "errno", 0)).lower()
            raise ConfigError(f"cannot listen on {address}: {reason}; change {setting}") from None

    def _bind(self) -> None:
        found = socket.getaddrinfo(self.address.host, None, type=socket.SOCK_STREAM)
        hosts = sorted({(family, str(where[0])) for family, _, _, _, where in found})
        for family, host in hosts:
            try:
                both = host == "::" and socket.has_dualstack_ipv6()
                bound = socket.create_server((host, self.address.port), family=family, dualstack_ipv6=both)
            except OSError as error:
                if error.errno in _NO_SUCH_FAMILY and self._sockets:
                    continue
                raise
            self._sockets.append(bound)
            self.address = self.address._replace(port=bound.getsockname()[1])

    async def serve(self, runner: web.AppRunner, tls: ssl.SSLContext | None = None) -> None:
        await runner.setup()
        for bound in self._sockets:
            await web.SockSite(runner, bound, ssl_context=tls, backlog=1024).start()

    def release(self) -> list[Address]:
        """Close the sockets, for gRPC to open its own at the returned addresses."""
        addresses = [Address(*bound.getsockname()[:2]) for bound in self._sockets]
        while self._sockets:
            self._sockets.pop().close()
        return addresses
