"""What OTLP says about answers, for both transports and both directions. Wire codes appear only here."""

from typing import Any, Final, NamedTuple

from google.protobuf.message import Message
from grpc import StatusCode
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from spanform.otlp.signals import Signal
from spanform.service.failure import Failure, Reason

MAX_RESPONSE_SIZE: Final = 4 * 1024 * 1024
STATUS_TRAILER: Final = "grpc-status-details-bin"  # a Status that holds a RetryInfo: what the Collector reads
RETRY_TRAILER: Final = "google.rpc.retryinfo-bin"  # a bare RetryInfo: what the Python SDK reads
CONTENT_TYPES: Final = {"proto": "application/x-protobuf", "json": "application/json"}

_MIN_RETRY_DELAY: Final = 1.0
_MAX_RETRY_DELAY: Final = 3600.0


class Service(NamedTuple):
    name: str
    response: type[Message]
    rejected_field: str


SERVICES: Final[dict[Signal, Service]] = {
    "traces": Service(
        "opentelemetry.proto.collector.trace.v1.TraceService", ExportTraceServiceResponse, "rejected_spans"
    ),
    "logs": Service(
        "opentelemetry.proto.collector.logs.v1.LogsService", ExportLogsServiceResponse, "rejected_log_records"
    ),
    "metrics": Service(
        "opentelemetry.proto.collector.metrics.v1.MetricsService", ExportMetricsServiceResponse, "rejected_data_points"
    ),
}

# Our answers. Whatever may pass is UNAVAILABLE or 503: a Collector drops data on a bare RESOURCE_EXHAUSTED.
_ANSWERS: Final[dict[Reason, tuple[StatusCode, int]]] = {
    "invalid": (StatusCode.INVALID_ARGUMENT, 400),
    "unauthenticated": (StatusCode.UNAUTHENTICATED, 401),
    "forbidden": (StatusCode.PERMISSION_DENIED, 403),
    "unsupported": (StatusCode.UNIMPLEMENTED, 404),
    "too_large": (StatusCode.RESOURCE_EXHAUSTED, 413),
    "rejected": (StatusCode.INTERNAL, 500),
    "poison": (StatusCode.INTERNAL, 500),
}

# A backend's answers. OTLP lists those that are worth another try, and all the others are permanent.
_GRPC_REASONS: Final[dict[StatusCode, Reason]] = {
    **{code: reason for reason, (code, _) in _ANSWERS.items() if reason != "poison"},
    StatusCode.CANCELLED: "unavailable",
    StatusCode.DEADLINE_EXCEEDED: "unavailable",
    StatusCode.ABORTED: "unavailable",
    StatusCode.OUT_OF_RANGE: "unavailable",
    StatusCode.UNAVAILABLE: "unavailable",
    StatusCode.DATA_LOSS: "unavailable",
}
_HTTP_REASONS: Final[dict[int, Reason]] = {
    **{status: reason for reason, (_, status) in _ANSWERS.items() if reason != "poison"},
    405: "unsupported",
    501: "unsupported",
    429: "unavailable",
    502: "unavailable",
    503: "unavailable",
    504: "unavailable",
}


def answer(failure: Failure) -> tuple[StatusCode, int]:
    """The gRPC code and the HTTP status."""
    return _ANSWERS.get(failure.reason, (StatusCode.UNAVAILABLE, 503))


def retry_delay(failure: Failure) -> float:
    """What to ask of the sender."""
    return max(failure.retry_after, _MIN_RETRY_DELAY)


def grpc_failure(code: StatusCode, delay: float | None, detail: str = "") -> Failure:
    throttled = code == StatusCode.RESOURCE_EXHAUSTED and delay is not None
    reason = "unavailable" if throttled else _GRPC_REASONS.get(code, "rejected")
    return Failure(reason, detail or f"the export ended with {code.name}", min(delay or 0.0, _MAX_RETRY_DELAY))


def http_failure(status: int, delay: float, body: bytes) -> Failure:
    oversized = status == 400 and b"request body too large" in body  # the Collector's way to say 413
    reason = "too_large" if oversized else _HTTP_REASONS.get(status, "rejected")
    return Failure(reason, f"the backend answered HTTP {status}", min(delay, _MAX_RETRY_DELAY))


def partial_success(signal: Signal, rejected: int, message: str) -> Message:
    service = SERVICES[signal]
    response: Any = service.response
    return response(partial_success={service.rejected_field: rejected, "error_message": message})  # type: ignore[no-any-return]
