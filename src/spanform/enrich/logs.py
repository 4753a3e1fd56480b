"""GenAI content that was sent as log records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from spanform.enrich.tally import SpanOrigin
from spanform.otlp.values import attributes

# Serialized LogRecords in order of arrival, by the trace id and span id that they belong to.
JoinedLogs = Mapping[bytes, Sequence[bytes]]


class ContentRecord(NamedTuple):
    origin: SpanOrigin
    record: bytes


def content_records(request: ExportLogsServiceRequest) -> Iterator[ContentRecord]:
    """The records that hold content for a span."""
    for resource in request.resource_logs:
        service = str(attributes(resource.resource.attributes).get("service.name", ""))
        for scope in resource.scope_logs:
            for record in scope.log_records:
                name = record.event_name or attributes(record.attributes).get("event.name")
                if record.span_id and str(name).startswith("gen_ai."):
                    origin = SpanOrigin(record.trace_id + record.span_id, service, scope.scope.name)
                    yield ContentRecord(origin, record.SerializeToString())
