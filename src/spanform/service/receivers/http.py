"""OTLP over HTTP, as protobuf or JSON."""

import asyncio
import math
import time
from functools import partial
from typing import Final, Literal
from weakref import WeakKeyDictionary

from aiohttp import web
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.error_details_pb2 import BadRequest
from google.rpc.status_pb2 import Status

from spanform.config.receivers import HttpReceiverConfig, Protocols
from spanform.otlp.signals import Signal
from spanform.service import log
from spanform.service.admission import Ticket
from spanform.service.compression import Compression, too_large
from spanform.service.delivery.deadline import Deadline
from spanform.service.encoding import Encoding, inflated_size
from spanform.service.failure import Failure
from spanform.service.listener import Listener
from spanform.service.metrics import Metrics
from spanform.service.protocol import CONTENT_TYPES, SERVICES, answer, partial_success, retry_delay
from spanform.service.receivers.callers import Callers
from spanform.service.receivers.certificates import HttpCertificates
from spanform.service.receivers.cors import answer_headers, preflight_headers
from spanform.service.receivers.meter import RequestMeter
from spanform.service.relay import Relay
from spanform.service.workers.job import Body

_Format = Literal["proto", "json"]

_FORMATS: Final[dict[str, _Format]] = {CONTENT_TYPES["proto"]: "proto", CONTENT_TYPES["json"]: "json"}
_COMPRESSIONS: Final[dict[str, Compression]] = {
    "": "none",
    "identity": "none",
    "gzip": "gzip",
    "deflate": "deflate",
    "zlib": "deflate",
    "zstd": "zstd",
    "snappy": "snappy",
    "x-snappy-framed": "snappy",
    "lz4": "lz4",
}


class HttpReceiver:
    def __init__(self, config: HttpReceiverConfig, listener: Listener, relay: Relay, metrics: Metrics) -> None:
        self._config = config
        self._certificates = HttpCertificates(config.tls) if config.tls else None
        self._listener = listener
        self._relay = relay
        self._callers = Callers(config.auth, relay.forward_headers)
        self._first_seen: WeakKeyDictionary[object, float] = WeakKeyDictionary()  # by a connection's task
        app = web.Application()
        for signal in SERVICES:
            app.router.add_post(f"/v1/{signal}", partial(self._handle, signal, RequestMeter(metrics, signal, "http")))
            app.router.add_route("OPTIONS", f"/v1/{signal}", self._preflight)
        app.router.add_route("*", "/{rest:.*}", _misdirected)
        self._runner = web.AppRunner(
            app, access_log=None, auto_decompress=False, handler_cancellation=True, shutdown_timeout=0.25
        )
        self._active = 0

    async def start(self) -> None:
        await self._listener.serve(self._runner, self._certificates.context if self._certificates else None)

    def reconfigure(self, protocols: Protocols) -> None:
        """Raises ConfigError."""
        assert protocols.http
        if self._certificates and protocols.http.tls:
            self._certificates.renew(protocols.http.tls)
        self._config = protocols.http
        self._callers = Callers(protocols.http.auth, self._relay.forward_headers)

    async def fail_health_checks(self) -> None:
        """HTTP's are on the admin port."""

    async def stop(self, timeout: float) -> None:
        """Take no more connections, and wait for the requests in flight. aiohttp's own wait stops reading them."""
        end = time.monotonic() + timeout
        for site in self._runner.sites:
            await site.stop()
        while self._active and time.monotonic() < end:
            await asyncio.sleep(0.02)
        await self._runner.cleanup()

    async def _preflight(self, request: web.Request) -> web.Response:
        cors = self._config.cors
        headers = preflight_headers(cors, request.headers) if cors else {}
        if "Origin" in request.headers and "Access-Control-Allow-Origin" not in headers:  # the page is told nothing
            log.warning("browser refused", error="`cors` of the HTTP receiver does not allow its origin or headers")
        return web.Response(status=204, headers=headers) if cors else await _misdirected(request)

    async def _handle(self, signal: Signal, meter: RequestMeter, request: web.Request) -> web.Response:
        self._active += 1
        try:
            response = await self._answer(signal, meter, request)
        finally:
            self._active -= 1
        if self._config.cors:
            response.headers.update(answer_headers(self._config.cors, request.headers))
        now = time.monotonic()
        is_old = 0 < self._config.max_connection_age < now - self._first_seen.setdefault(request.task, now)
        if is_old or not self._runner.sites:
            response.force_close()
        return response

    async def _answer(self, signal: Signal, meter: RequestMeter, request: web.Request) -> web.Response:
        form = _FORMATS.get(request.content_type)
        if form is None:
            failure = meter.refuse(Failure("invalid", f"Content-Type must be {' or '.join(_FORMATS)}"))
            return _error("proto", failure, 415)
        outcome = await meter.outcome(self._export(signal, form, request))
        return _error(form, outcome, answer(outcome)[1]) if isinstance(outcome, Failure) else _reply(form, outcome)

    async def _export(self, signal: Signal, form: _Format, request: web.Request) -> Message:
        deadline = Deadline.of_sender(None)
        caller = self._callers.identify(request.headers.items)
        max_size = self._config.max_request_body_size
        compression = _COMPRESSIONS.get(request.headers.get("content-encoding", "").lower())
        if compression is None:
            raise Failure("invalid", "Content-Encoding must be gzip, deflate, zstd, snappy, lz4 or absent")
        if (request.content_length or 0) > max_size:
            raise too_large(max_size)
        with self._relay.admit(signal, deadline) as ticket:
            body = Body(signal, await _read(request, ticket, max_size), Encoding(form, compression), max_size)
            ticket.grow(inflated_size(body.data, body.encoding, max_size))
            report = await self._relay.forward(body, caller, ticket, deadline)
        return partial_success(signal, report.items, report.message) if report else SERVICES[signal].response()


async def _read(request: web.Request, ticket: Ticket, max_size: int) -> bytes:
    try:
        if not request.content.is_eof():
            return await ticket.read_upload(request.content.readany, max_size)
        data = request.content.read_nowait()  # a small body comes with its headers, and needs no timer
    except (web.RequestPayloadError, ConnectionError):
        raise Failure("invalid", "the body is cut off or badly chunked") from None
    if len(data) > max_size:
        raise too_large(max_size)
    return data


async def _misdirected(request: web.Request) -> web.Response:
    form = _FORMATS.get(request.content_type, "proto")
    paths = [f"/v1/{signal}" for signal in SERVICES]
    failure = Failure("unsupported", f"OTLP requests are POSTed to {', '.join(paths)}")
    if request.path not in paths:
        return _error(form, failure, 404)
    response = _error(form, failure, 405)
    response.headers["Allow"] = "POST"
    return response


def _reply(form: _Format, message: Message, status: int = 200) -> web.Response:
    body = MessageToJson(message, indent=None).encode() if form == "json" else message.SerializeToString()
    return web.Response(status=status, body=body, content_type=CONTENT_TYPES[form])


def _error(form: _Format, failure: Failure, status: int) -> web.Response:
    error = Status(code=answer(failure)[0].value[0], message=failure.message)
    if status == 400:
        error.details.add().Pack(BadRequest(field_violations=[{"description": failure.message}]))
    response = _reply(form, error, status)
    if not failure.permanent:
        response.headers["Retry-After"] = str(math.ceil(retry_delay(failure)))
    elif status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
