"""GenAI content that was sent as log records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from spanform.emitters.otel_events import DETAILS, NAMES, ORDER_KEY
from spanform.jsontext import decode
from spanform.otlp.span import SpanEvent
from spanform.otlp.values import attributes, plain

# Serialized LogRecords in order of arrival, by the trace id and span id that they belong to. A span that
# is listed with none was expected to have some.
JoinedLogs = Mapping[bytes, Sequence[bytes]]


class SpanOrigin(NamedTuple):
    key: bytes  # the trace id, then the span id
    service: str
    scope: str


class ContentRecord(NamedTuple):
    origin: SpanOrigin
    record: bytes


def content_records(request: ExportLogsServiceRequest) -> Iterator[ContentRecord]:
    """The records that hold content for a span. One without an event name is an ordinary log line."""
    for resource in request.resource_logs:
        service = str(attributes(resource.resource.attributes).get("service.name", ""))
        for scope in resource.scope_logs:
            for record in scope.log_records:
                if record.span_id and _event_name(record) in NAMES:
                    origin = SpanOrigin(record.trace_id + record.span_id, service, scope.scope.name)
                    yield ContentRecord(origin, record.SerializeToString())


def as_events(serialized: Sequence[bytes]) -> list[SpanEvent]:
    """In order of arrival, unless the SDK's own clock shows that batches overtook each other, as in a Collector."""
    records = [LogRecord.FromString(record) for record in serialized]
    if all(record.observed_time_unix_nano for record in records):
        records.sort(key=lambda record: record.observed_time_unix_nano)
    return [_as_event(record) for record in records]


def _as_event(record: LogRecord) -> SpanEvent:
    """The record as the span event that it stands for, with its body's fields as attributes."""
    name, fields, body = _event_name(record), attributes(record.attributes), plain(record.body)
    if isinstance(decoded := decode(body), dict) and decoded:
        # A message's record may have any attributes, such as where it was logged. They are not the message's.
        own = fields if name == DETAILS else {key: value for key, value in fields.items() if key == ORDER_KEY}
        return SpanEvent(name, own | decoded)
    if isinstance(body, str) and body and name != DETAILS and "gen_ai.event.content" not in fields:
        return SpanEvent(name, {"content": body})
    return SpanEvent(name, fields)


def _event_name(record: LogRecord) -> str:
    return record.event_name or next((p.value.string_value for p in record.attributes if p.key == "event.name"), "")
