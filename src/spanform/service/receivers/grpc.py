"""OTLP over gRPC, and the gRPC health service."""

import asyncio
from collections.abc import Sequence
from typing import Any, Final

import grpc
from google.protobuf.any_pb2 import Any as Packed
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from spanform.config.base import MIB, ConfigError
from spanform.config.receivers import GrpcReceiverConfig, Protocols
from spanform.otlp.signals import Signal
from spanform.service.compression import too_large
from spanform.service.delivery.deadline import Deadline
from spanform.service.encoding import PROTOBUF, Encoding, inflated_size
from spanform.service.failure import Failure
from spanform.service.listener import Listener
from spanform.service.metrics import Metrics
from spanform.service.protocol import RETRY_TRAILER, SERVICES, STATUS_TRAILER, answer, partial_success, retry_delay
from spanform.service.receivers.callers import Callers
from spanform.service.receivers.certificates import GrpcCertificates
from spanform.service.receivers.meter import RequestMeter
from spanform.service.relay import Relay
from spanform.service.workers.job import Body

_OPTIONS: Final = (
    ("grpc.so_reuseport", 0),  # or a second instance would silently share the port
    ("grpc.http2.bdp_probe", 0),  # a growing window lets in the bodies of requests that are not admitted yet
    ("grpc.per_message_decompression", 0),  # the workers inflate
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
)
_MAX_MILLISECONDS: Final = 2**31 - 1  # which gRPC reads as never

# gRPC does not say how a message is compressed. A request starts with field 1, and neither header does.
_BY_FIRST_BYTE: Final = {b"\x1f": Encoding("proto", "gzip"), b"\x78": Encoding("proto", "deflate")}

_Context = grpc.aio.ServicerContext[bytes, bytes]


class GrpcReceiver:
    def __init__(self, config: GrpcReceiverConfig, listener: Listener, relay: Relay, metrics: Metrics) -> None:
        self._certificates = GrpcCertificates(config.tls) if config.tls else None
        self._listener = listener
        self._relay = relay
        self._callers = Callers(config.auth, relay.forward_headers)
        self._max_size = config.max_recv_msg_size_mib * MIB
        age = min(config.keepalive.server_parameters.max_connection_age * 1000 or _MAX_MILLISECONDS, _MAX_MILLISECONDS)
        limits = (("grpc.max_receive_message_length", self._max_size), ("grpc.max_connection_age_ms", round(age)))
        self._server = grpc.aio.server(options=(*_OPTIONS, *limits))
        self._server.add_generic_rpc_handlers([self._handler(signal, metrics) for signal in SERVICES])
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self._active = 0

    async def start(self) -> None:
        """Raises ConfigError."""
        for service in SERVICES.values():
            await self._health.set(service.name, health_pb2.HealthCheckResponse.SERVING)
        for address in self._listener.release():
            try:
                if self._certificates:
                    self._server.add_secure_port(str(address), self._certificates.credentials)
                else:
                    self._server.add_insecure_port(str(address))
            except RuntimeError:
                raise ConfigError(f"cannot listen for gRPC on {address}: address already in use") from None
        await self._server.start()

    def reconfigure(self, protocols: Protocols) -> None:
        """Raises ConfigError."""
        assert protocols.grpc
        if self._certificates and protocols.grpc.tls:
            self._certificates.renew(protocols.grpc.tls)
        self._callers = Callers(protocols.grpc.auth, self._relay.forward_headers)

    async def fail_health_checks(self) -> None:
        await self._health.enter_graceful_shutdown()

    async def stop(self, timeout: float) -> None:
        """Take no more requests, and wait for those in flight, but not for health watchers, which never end."""
        stopping = asyncio.create_task(self._server.stop(timeout))
        idle = False
        while not stopping.done():
            await asyncio.wait([stopping], timeout=0.5)
            if idle and not self._active:  # the last answer has had time to leave
                await self._server.stop(None)
            idle = not self._active

    def _handler(self, signal: Signal, metrics: Metrics) -> grpc.GenericRpcHandler:
        meter = RequestMeter(metrics, signal, "grpc")

        async def export(_: object, context: _Context) -> bytes:
            self._active += 1
            try:
                outcome = await meter.outcome(self._export(signal, context))
            finally:
                self._active -= 1
            if isinstance(outcome, Failure):
                await context.abort(answer(outcome)[0], outcome.message, _trailers(outcome))
            return outcome

        # As a stream, the method runs before the body is read. On the wire it is the same as a unary one.
        method: Any = grpc.stream_unary_rpc_method_handler(export)
        return grpc.method_handlers_generic_handler(SERVICES[signal].name, {"Export": method})

    async def _export(self, signal: Signal, context: _Context) -> bytes:
        deadline = Deadline.of_sender(context.time_remaining())
        caller = self._callers.identify(context.invocation_metadata)
        with self._relay.admit(signal, deadline) as ticket:
            data = await ticket.read_blind(context.read)
            if not isinstance(data, bytes):  # gRPC has ended the call itself
                raise too_large(self._max_size)
            encoding = _BY_FIRST_BYTE.get(data[:1], PROTOBUF)
            ticket.grow(inflated_size(data, encoding, self._max_size))
            report = await self._relay.forward(Body(signal, data, encoding, self._max_size), caller, ticket, deadline)
        return partial_success(signal, report.items, report.message).SerializeToString() if report else b""


def _trailers(failure: Failure) -> Sequence[tuple[str, bytes]]:
    if failure.permanent:
        return ()
    delay = RetryInfo()
    delay.retry_delay.FromMilliseconds(round(retry_delay(failure) * 1000))
    packed = Packed()
    packed.Pack(delay)
    status = Status(code=answer(failure)[0].value[0], message=failure.message, details=[packed])
    return (STATUS_TRAILER, status.SerializeToString()), (RETRY_TRAILER, delay.SerializeToString())
