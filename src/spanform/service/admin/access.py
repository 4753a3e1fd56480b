"""Who may see the live page, which shows prompts."""

import base64
import hmac
from contextlib import suppress

from aiohttp import web

from spanform.config import Config
from spanform.config.network import Address


def check_access(request: web.Request, config: Config) -> None:
    """Raises the HTTP error to answer with."""
    # Any web site can point a name of its own at 127.0.0.1, and the browser then lets it read the answers.
    if config.admin.endpoint.is_loopback and not _names_loopback(request.headers.get("Host", "")):
        raise web.HTTPForbidden(text="This page answers only to localhost and loopback addresses.\n")
    token = config.ui.token
    presented = _presented_token(request.headers.get("Authorization", ""))
    if token and not hmac.compare_digest(presented, token.get_secret_value().encode()):
        raise web.HTTPUnauthorized(
            text="Sign in with any user name, and ui.token as the password.\n",
            headers={"WWW-Authenticate": 'Basic realm="spanform"'},
        )


def _names_loopback(host: str) -> bool:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return Address(name, 0).is_loopback


def _presented_token(authorization: str) -> bytes:
    """A program's bearer token, or the password that a browser asked for."""
    scheme, _, credentials = authorization.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "bearer":
            return credentials.strip().encode()
        if scheme.lower() == "basic":
            return base64.b64decode(credentials).partition(b":")[2]
    return b""
