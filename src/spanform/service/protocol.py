"""What OTLP says about answers, for both transports. A backend's are read in `exporters.answers`."""

from typing import Any, Final, NamedTuple

from google.protobuf.message import Message
from grpc import StatusCode
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from spanform.otlp.signals import Signal
from spanform.service.failure import Failure, Reason

STATUS_TRAILER: Final = "grpc-status-details-bin"  # a Status that holds a RetryInfo: what the Collector reads
RETRY_TRAILER: Final = "google.rpc.retryinfo-bin"  # a bare RetryInfo: what the Python SDK reads
CONTENT_TYPES: Final = {"proto": "application/x-protobuf", "json": "application/json"}

_MIN_RETRY_DELAY: Final = 1.0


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


def answer(failure: Failure) -> tuple[StatusCode, int]:
    """The gRPC code and the HTTP status."""
    return _ANSWERS.get(failure.reason, (StatusCode.UNAVAILABLE, 503))


def retry_delay(failure: Failure) -> float:
    """What to ask of the sender."""
    return max(failure.retry_after, _MIN_RETRY_DELAY)


def partial_success(signal: Signal, rejected: int, message: str) -> Message:
    service = SERVICES[signal]
    response: Any = service.response
    return response(partial_success={service.rejected_field: rejected, "error_message": message})  # type: ignore[no-any-return]
