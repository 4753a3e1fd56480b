"""Who is sending: the bearer token, and the headers that are passed on."""

import hashlib
import hmac
from collections.abc import Callable, Iterable
from typing import Any, Final

from spanform.config.network import is_header_text
from spanform.config.receivers import Auth
from spanform.service.failure import Failure
from spanform.service.relay import Caller

_ANYONE: Final = Caller(b"", {})


class Callers:
    def __init__(self, auth: Auth | None, forward_headers: list[str]) -> None:
        self._tokens = [token.get_secret_value() for token in auth.bearer_tokens] if auth else []
        self._forward_headers = forward_headers

    def identify(self, read_headers: Callable[[], Iterable[tuple[str, Any]] | None]) -> Caller:
        """Raises Failure. The headers are read only if they matter."""
        if not (self._tokens or self._forward_headers):
            return _ANYONE
        given = {name.lower(): value for name, value in read_headers() or ()}
        token = self._check_token(given.get("authorization", "")) if self._tokens else ""
        headers = {name: given[name] for name in self._forward_headers if name in given}
        for name, value in headers.items():
            if not is_header_text(value):
                raise Failure("invalid", f"the header {name} is not printable ASCII")
        return Caller(hashlib.sha256(repr((token, headers)).encode()).digest() if token or headers else b"", headers)

    def _check_token(self, authorization: str) -> str:
        scheme, _, token = authorization.partition(" ")
        token = token.strip()
        if scheme.lower() == "bearer" and token.isascii() and any(hmac.compare_digest(token, t) for t in self._tokens):
            return token
        raise Failure("unauthenticated", "a valid bearer token is required")
