"""From a request as it came in to the spans that the views show."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spanform.jsontext import to_text
from spanform.otlp.utf8 import parse_replacing
from spanform.otlp.values import attributes
from spanform.outcomes import explain
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.reading.logs import JoinedLogs
from spanform.settings import CoreSettings
from spanform.view.spans import Event, Recorded, SpanView


class _Sent(NamedTuple):
    span: Span
    service: str
    scope: str


def read_spans(payload: bytes, logs: JoinedLogs, settings: CoreSettings, policy: Policy) -> list[SpanView]:
    """The spans as they are forwarded under the policy, each beside what came in under the same policy."""

    def sent_on(*, observe: bool) -> bytes:
        return process("traces", payload, replace(settings, observe=observe), [policy], logs).outputs[0].payload

    forwarded = sent_on(observe=False)  # also for those who only observe: they want to see what would be made
    restricted = sent_on(observe=True) if policy.restricts_content else payload
    originals = {_identity(sent.span): sent.span for sent in _spans(restricted)}
    # The first reading has not passed the policy, so only fixed names are taken from it.
    incoming_readings = explain(payload, settings, logs)
    forwarded_readings = explain(forwarded, settings, {})

    views = []
    for span, service, scope in _spans(forwarded):
        view = SpanView(
            trace_id=span.trace_id.hex(),
            id=span.span_id.hex(),
            parent_id=span.parent_span_id.hex(),
            name=span.name,
            start=span.start_time_unix_nano,
            end=span.end_time_unix_nano,
            before=_recorded(originals.get(_identity(span), Span())),
            after=_recorded(span),
            service=service,
            scope=scope,
            error=span.status.message if span.status.code == Status.STATUS_CODE_ERROR else None,
        )
        key = span.trace_id + span.span_id
        view.joined_logs = len(logs.get(key, ()))
        if reading := incoming_readings.get(key):
            view.kind, view.input_link, view.output_link = reading.kind, reading.input_link, reading.output_link
        if reading := forwarded_readings.get(key):
            view.values = {
                side: value for side in ("input", "output") if (value := reading.io.span.get(side)) is not None
            }
        views.append(view)
    return views


def _spans(payload: bytes) -> Iterator[_Sent]:
    request = cast(ExportTraceServiceRequest, parse_replacing("traces", payload))
    for resource in request.resource_spans:
        service = to_text(attributes(resource.resource.attributes).get("service.name", ""))
        for scope in resource.scope_spans:
            for span in scope.spans:
                yield _Sent(span, service, f"{scope.scope.name} {scope.scope.version}".strip())


def _identity(span: Span) -> tuple[bytes, bytes, int]:
    return span.trace_id, span.span_id, span.start_time_unix_nano


def _recorded(span: Span) -> Recorded:
    return Recorded(
        attributes(span.attributes), [Event(event.name, attributes(event.attributes)) for event in span.events]
    )
