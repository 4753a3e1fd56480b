"""OTLP over gRPC."""

from contextlib import suppress
from importlib.metadata import version

import grpc
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from spanform.config.exporters import GrpcExporterConfig
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.answers import MAX_ANSWER_SIZE, grpc_failure, read_success
from spanform.service.exporters.base import Batch, Rejection
from spanform.service.protocol import RETRY_TRAILER, SERVICES, STATUS_TRAILER


class GrpcExporter:
    encoding = PROTOBUF

    def __init__(self, config: GrpcExporterConfig) -> None:
        self.destination = f"{'grpc' if config.plaintext else 'grpcs'}://{config.address}"
        self._headers = {name: value.get_secret_value() for name, value in config.headers.items()}
        self._channel = _open_channel(config)
        self._methods: dict[str, grpc.aio.UnaryUnaryMultiCallable[bytes, bytes]] = {
            signal: self._channel.unary_unary(f"/{service.name}/Export") for signal, service in SERVICES.items()
        }

    async def export(self, batch: Batch, timeout: float) -> Rejection | None:
        metadata = tuple((self._headers | batch.headers).items())
        try:
            body = await self._methods[batch.signal](batch.body, timeout=timeout, metadata=metadata)
        except grpc.aio.AioRpcError as error:
            raise grpc_failure(error.code(), error.details() or "", _retry_delay(error)) from None
        return read_success(batch, body)

    async def close(self) -> None:
        await self._channel.close(None)


def _open_channel(config: GrpcExporterConfig) -> grpc.aio.Channel:
    target, tls = f"dns:///{config.address}", config.tls
    compression = grpc.Compression.Gzip if config.compression == "gzip" else None
    options: list[tuple[str, int | str]] = [
        ("grpc.primary_user_agent", f"spanform/{version('spanform')}"),
        ("grpc.max_receive_message_length", MAX_ANSWER_SIZE),
        ("grpc.enable_retries", 0),
        ("grpc.enable_http_proxy", int(not config.address.is_loopback)),  # as in Go: a proxy's loopback is not ours
        # By default a channel may stay away for two minutes from a backend that is back.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ]
    if config.plaintext:
        return grpc.aio.insecure_channel(target, options, compression)
    tls.context()  # gRPC would report a bad file only as a failure to connect
    if tls.server_name_override:
        options.append(("grpc.ssl_target_name_override", tls.server_name_override))
    files = (path.read_bytes() if path else None for path in (tls.ca_file, tls.key_file, tls.cert_file))
    return grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(*files), options, compression)


def _retry_delay(error: grpc.aio.AioRpcError) -> float | None:
    trailers = dict(iter(error.trailing_metadata() or ()))
    with suppress(DecodeError):
        details = Status.FromString(trailers.get(STATUS_TRAILER, b"")).details
        packed = (detail.value for detail in details if detail.Is(RetryInfo.DESCRIPTOR))
        if (found := next(packed, trailers.get(RETRY_TRAILER))) is not None:
            delay = RetryInfo.FromString(found).retry_delay
            return float(delay.seconds + delay.nanos / 1e9)
    return None
