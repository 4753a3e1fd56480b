"""OTLP over HTTP."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Final

import aiohttp
from yarl import URL

from spanform.config.exporters import HttpExporterConfig
from spanform.service.encoding import Encoding
from spanform.service.exporters.answers import MAX_ANSWER_SIZE, http_failure, no_answer, read_success
from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure
from spanform.service.protocol import CONTENT_TYPES

_ONE_WRITE: Final = 1024 * 1024  # aiohttp wants anything larger as a stream


class HttpExporter:
    def __init__(self, config: HttpExporterConfig) -> None:
        self.encoding = Encoding(config.encoding, config.compression)
        self._urls = {signal: URL(url) for signal, url in config.urls.items()}
        self.destination = str(next(iter(self._urls.values())).origin())
        self._server_name = config.tls.server_name_override
        headers = {"content-type": CONTENT_TYPES[config.encoding], "user-agent": f"spanform/{version('spanform')}"}
        if config.compression != "none":
            headers["content-encoding"] = config.compression
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=config.tls.context()),
            headers=headers | {name: value.get_secret_value() for name, value in config.headers.items()},
            cookie_jar=aiohttp.DummyCookieJar(),  # one tenant's cookie must not go out with another's data
            timeout=aiohttp.ClientTimeout(),
            proxy=config.proxy_url,
        )

    async def export(self, batch: Batch, timeout: float) -> Rejection | None:
        url = self._urls[batch.signal]
        data: bytes | AsyncIterator[memoryview] = batch.body
        headers = batch.headers
        if len(batch.body) > _ONE_WRITE:
            data, headers = _in_slices(batch.body), headers | {"content-length": str(len(batch.body))}
        try:
            async with (
                asyncio.timeout(timeout),
                self._session.post(
                    url,
                    data=data,
                    headers=headers,
                    allow_redirects=False,  # a redirect would take the headers elsewhere, or turn into a GET
                    server_hostname=self._server_name if url.scheme == "https" else None,
                ) as response,
            ):
                body = b"" if response.content.at_eof() else await _read(response)
        except TimeoutError:
            raise no_answer() from None
        except (aiohttp.ClientError, OSError) as error:
            raise Failure("unavailable", _describe(error)) from None
        if 200 <= response.status < 300:
            return read_success(batch, body, is_json=response.content_type == CONTENT_TYPES["json"])
        raise http_failure(response.status, body, _retry_after(response.headers.get("retry-after", "")))

    async def close(self) -> None:
        await self._session.close()


async def _in_slices(body: bytes) -> AsyncIterator[memoryview]:
    """A BytesIO would be copied whole."""
    for start in range(0, len(body), _ONE_WRITE):
        yield memoryview(body)[start : start + _ONE_WRITE]


async def _read(response: aiohttp.ClientResponse) -> bytes:
    """The body, or the start of a very long one."""
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_ANSWER_SIZE:
            break
    return bytes(body)


def _describe(error: Exception) -> str:
    """aiohttp's own texts can hold the URL with its credentials, and what the peer sent."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"failed to connect: {error.certificate_error}"
    if isinstance(error, aiohttp.ClientSSLError | aiohttp.ClientConnectorDNSError):
        return f"failed to connect: {error.strerror}"
    if isinstance(error, aiohttp.ClientConnectorError) and error.errno:
        return f"failed to connect: {os.strerror(error.errno)}"
    if type(error) is aiohttp.ClientResponseError:
        return "the answer is not HTTP/1.1; is this a gRPC port?"
    return f"the connection failed: {type(error).__name__}"


def _retry_after(header: str) -> float:
    """Whole seconds, or a date."""
    try:
        return float(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
