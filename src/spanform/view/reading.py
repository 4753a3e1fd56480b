"""From a normalized request to the spans that the views show."""

from spanform.otlp.span import Span
from spanform.outcomes import outcomes
from spanform.pipeline import NormalizedRequest
from spanform.policy import Policy
from spanform.reading.logs import JoinedLogs
from spanform.view.spans import Event, Recorded, SpanView


def span_views(request: NormalizedRequest, logs: JoinedLogs, policy: Policy) -> list[SpanView]:
    """The spans as they are forwarded under the policy, each beside what came in under the same policy."""
    return [
        SpanView(
            trace_id=span.trace_id.hex(),
            id=span.span_id.hex(),
            parent_id=span.parent_id.hex(),
            name=span.name,
            start=span.start,
            end=span.end,
            before=_recorded(received),
            after=_recorded(span),
            service=span.scope.service,
            scope=f"{span.scope.name} {span.scope.version}".strip(),
            error=span.status_message if span.failed else None,
            reading=reading,
            entry=entry,
            failure=failure,
            joined_logs=len(logs.get(span.trace_id + span.span_id, ())),
        )
        for received, span, reading, entry, failure in outcomes(request, policy)
    ]


def _recorded(span: Span) -> Recorded:
    return Recorded(span.attributes, [Event(event.name, event.attributes) for event in span.events])
