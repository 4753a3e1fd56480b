"""An OTLP backend on loopback, for gRPC and HTTP at once, whose answers a test can script."""

import gzip
import socket
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from spanform.otlp.json import parse_request
from spanform.otlp.signals import REQUEST_TYPES
from spanform.service.protocol import SERVICES

Received = namedtuple("Received", "signal request headers body")


@dataclass
class Reply:
    """An error, with the code for gRPC and the status for HTTP, or else a success with this body."""

    code: grpc.StatusCode = grpc.StatusCode.OK
    status: int = 200
    retry_after: int | None = None
    body: bytes = b""
    headers: dict = field(default_factory=dict)  # HTTP only

    @classmethod
    def unavailable(cls, retry_after=None):
        return cls(grpc.StatusCode.UNAVAILABLE, 503, retry_after)

    @classmethod
    def sign_in_page(cls):
        return cls(body=b"<!DOCTYPE html>\n<title>Sign in</title>", headers={"Content-Type": "text/html"})


class Backend:
    """`respond(received)` may block, and returns a Reply, or None for success. It can be replaced at any time.

    `attempts` has every request, and `accepted` those that were answered with success.
    """

    def __init__(self, respond=None, max_size=256 * 1024 * 1024, grpc_credentials=None, ssl_context=None):
        self.respond = respond or (lambda received: None)
        self.attempts, self.accepted = [], []
        self.grpc_port = self.http_port = 0
        self._max_size, self._grpc_credentials, self._ssl_context = max_size, grpc_credentials, ssl_context
        self.start()

    def start(self):
        """Start, or start again on the same ports."""
        self._grpc = grpc.server(ThreadPoolExecutor(32), options=[("grpc.max_receive_message_length", self._max_size)])
        for signal, service in SERVICES.items():
            method = grpc.unary_unary_rpc_method_handler(partial(self._on_grpc, signal))
            self._grpc.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(service.name, {"Export": method})]
            )
        address = f"127.0.0.1:{self.grpc_port}"
        if self._grpc_credentials:
            self.grpc_port = self._grpc.add_secure_port(address, self._grpc_credentials)
        else:
            self.grpc_port = self._grpc.add_insecure_port(address)
        self._grpc.start()

        self._http = _HttpServer(("127.0.0.1", self.http_port), _Handler)
        self._http.backend, self._http.connections = self, []
        if self._ssl_context:
            self._http.socket = self._ssl_context.wrap_socket(self._http.socket, server_side=True)
        self.http_port = self._http.server_port
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        self.grpc_url = f"grpc{'s' if self._grpc_credentials else ''}://127.0.0.1:{self.grpc_port}"
        self.http_url = f"http{'s' if self._ssl_context else ''}://127.0.0.1:{self.http_port}"

    def stop(self):
        self._grpc.stop(None).wait()
        self._http.shutdown()
        self._http.server_close()
        for connection in self._http.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def reply_with(self, *replies):
        """Give these answers in turn, and success after them."""
        remaining = iter(replies)
        self.respond = lambda received: next(remaining, None)

    def requests(self, signal="traces"):
        return [received.request for received in self.accepted[:] if received.signal == signal]

    def spans(self):
        return [span for r in self.requests() for rs in r.resource_spans for ss in rs.scope_spans for span in ss.spans]

    def _answer(self, received):
        self.attempts.append(received)
        reply = self.respond(received) or Reply()
        if reply.code == grpc.StatusCode.OK and reply.status < 300 and reply != Reply.sign_in_page():
            self.accepted.append(received)
        return reply

    def _on_grpc(self, signal, body, context):
        request = REQUEST_TYPES[signal].FromString(body)
        reply = self._answer(Received(signal, request, dict(context.invocation_metadata()), body))
        if reply.code == grpc.StatusCode.OK:
            return reply.body
        if reply.retry_after is not None:
            status = Status(code=reply.code.value[0])
            status.details.add().Pack(RetryInfo(retry_delay={"seconds": reply.retry_after}))
            context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
        return context.abort(reply.code, reply.body.decode())

    def _on_http(self, path, headers, body):
        if headers.get("content-encoding") == "gzip":
            body = gzip.decompress(body)
        if len(body) > self._max_size:
            return Reply(status=413)
        signal = path.rpartition("/")[2]
        is_json = headers["content-type"] == "application/json"
        request = parse_request(signal, body) if is_json else REQUEST_TYPES[signal].FromString(body)
        return self._answer(Received(signal, request, headers | {":path": path}, body))


class _HttpServer(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(OSError):  # tests kill the other side
            super().handle()

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers["content-length"]))
        if len(body) < int(headers["content-length"]):
            raise ConnectionResetError
        reply = self.server.backend._on_http(self.path, headers, body)
        self.send_response(reply.status)
        extra = {} if reply.retry_after is None else {"Retry-After": reply.retry_after}
        for name, value in {"Content-Length": len(reply.body), **extra, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass
