"""How each GenAI span of a request was read: for the views, and for the formats that are not OTLP."""

from contextlib import suppress
from dataclasses import dataclass

from spanform.jsontext import JsonObject
from spanform.model import NormalizedIO, with_optional
from spanform.otlp.wire import TraceRequest
from spanform.reading.facts import fact
from spanform.reading.logs import JoinedLogs
from spanform.reading.parameters import PREFIX
from spanform.reading.request import load_span, select
from spanform.reading.span import Reading, is_genai, read_span
from spanform.settings import CoreSettings, registry_for
from spanform.write.records.io import normalize_span


@dataclass(slots=True)
class SpanReading:
    kind: str
    input_link: str | None  # the link of the chain that won
    output_link: str | None
    io: NormalizedIO
    observation: JsonObject  # the span's facts, as the eval record takes them


def explain(payload: bytes, settings: CoreSettings, logs: JoinedLogs) -> dict[bytes, SpanReading]:
    """By trace id and span id. It reads forwarded spans too, and leaves out those that cannot be read."""
    request, registry = TraceRequest(payload), registry_for(settings.sources)
    readings: dict[bytes, SpanReading] = {}
    for selected in select(request, registry, logs):
        with suppress(Exception):
            span = load_span(request, selected, logs)
            reading = read_span(span, registry)
            if settings.covers(span.scope.service) and (is_genai(reading) or "spanform.source" in span.attributes):
                asked, answered = reading.winner("input"), reading.winner("output")
                readings[selected.key] = SpanReading(
                    reading.context.kind,
                    asked.link if asked else None,
                    answered.link if answered else None,
                    normalize_span(span, registry),
                    _observation(reading),
                )
    return readings


def _observation(reading: Reading) -> JsonObject:
    context, facts = reading.context, reading.facts
    span = context.span
    return with_optional(
        {"traceId": span.trace_id.hex(), "spanId": span.span_id.hex(), "name": span.name, "kind": context.kind},
        parentSpanId=span.parent_id.hex() or None,
        startTimeUnixNano=str(span.start),
        endTimeUnixNano=str(span.end),
        service=span.scope.service or None,
        operation=facts.operation,
        provider=facts.provider,
        model=facts.model,
        conversationId=facts.conversation_id,
        userId=fact(context, reading.profile, "user_id"),
        parameters={key.removeprefix(PREFIX): value for key, value in reading.parameters.items()} or None,
        usage=reading.tokens.usage.to_dict() if reading.tokens else None,
    )
