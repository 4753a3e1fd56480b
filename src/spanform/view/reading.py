"""From a normalized request to the spans that the views show."""

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from spanform.otlp.span import Span
from spanform.otlp.values import attributes, plain
from spanform.outcomes import outcomes
from spanform.pipeline import NormalizedRequest
from spanform.policy import Policy, apply_policy
from spanform.policy.sampling import is_sampled_out
from spanform.reading.logs import JoinedLogs
from spanform.view.spans import Recorded, RecordedEvent, SpanView


def span_views(request: NormalizedRequest, logs: JoinedLogs, policy: Policy) -> list[SpanView]:
    """The spans as they are forwarded under the policy, each beside what came in under the same policy."""
    records = _allowed_records(request, logs, policy)
    return [
        SpanView(
            trace_id=span.trace_id.hex(),
            id=span.span_id.hex(),
            parent_id=span.parent_id.hex(),
            name=span.name,
            start=span.start,
            end=span.end,
            after=(after := _recorded(span)),
            before=after if reading is None and not policy.restricts_content else _recorded(received),
            service=span.scope.service,
            scope=f"{span.scope.name} {span.scope.version}".strip(),
            resource=span.scope.resource,
            error=span.status_message if span.failed or (entry and entry.call.failed) else None,
            reading=reading,
            entry=entry,
            failure=failure,
            is_covered=request.settings.covers(span.scope.service),
            joined_logs=() if is_sampled_out(span) else records.get(span.trace_id + span.span_id, ()),
        )
        for received, span, reading, entry, failure in outcomes(request, policy)
    ]


def _allowed_records(request: NormalizedRequest, logs: JoinedLogs, policy: Policy) -> dict[bytes, list[RecordedEvent]]:
    """The joined log records by span, as an exporter of logs would get them under the policy."""
    if not logs:
        return {}
    export = ExportLogsServiceRequest()
    sent = export.resource_logs.add().scope_logs.add().log_records
    for record in (record for records in logs.values() for record in records):
        sent.add().ParseFromString(record)
    payload, _ = apply_policy("logs", export.SerializeToString(), len(sent), policy, (), request.registry)
    allowed: dict[bytes, list[RecordedEvent]] = {}
    for resource in ExportLogsServiceRequest.FromString(payload).resource_logs:
        for each in (each for scope in resource.scope_logs for each in scope.log_records):
            fields = attributes(each.attributes) | ({"body": plain(each.body)} if each.HasField("body") else {})
            name = each.event_name or str(fields.pop("event.name", ""))
            allowed.setdefault(each.trace_id + each.span_id, []).append(RecordedEvent(name, fields))
    return allowed


def _recorded(span: Span) -> Recorded:
    return Recorded(span.attributes, [RecordedEvent(event.name, event.attributes) for event in span.events])
