"""OTLP over gRPC as raw bytes, so that the benchmark's own ends cost next to nothing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import grpc

_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
_SERVICES = {"traces": "trace.v1.TraceService", "logs": "logs.v1.LogsService", "metrics": "metrics.v1.MetricsService"}


def method(signal: str) -> str:
    return f"/opentelemetry.proto.collector.{_SERVICES[signal]}/Export"


def connect(address: str) -> grpc.Channel:
    """One connection, as a Collector would use."""
    return grpc.insecure_channel(address, _OPTIONS)


def serve(address: str, handlers: dict[str, Callable[[bytes], bytes]]) -> grpc.Server:
    server = grpc.server(ThreadPoolExecutor(4), options=_OPTIONS)
    for signal, handle in handlers.items():
        export = grpc.unary_unary_rpc_method_handler(lambda payload, _, handle=handle: handle(payload))
        service = method(signal).split("/")[1]
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {"Export": export})])
    server.add_insecure_port(address)
    server.start()
    return server
