"""Telling GenAI spans from others, for the content policy."""

from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.trace.v1 import trace_pb2

from spanform import names
from spanform.otlp.span import Scope, Span, SpanEvent
from spanform.otlp.values import attributes
from spanform.reading.registry import BUILT_IN, Registry
from spanform.reading.span import read_span


def is_genai(span: trace_pb2.Span, scope: InstrumentationScope, registry: Registry = BUILT_IN) -> bool:
    """Also true of our own output, and of a span that looks like one but cannot be read. Never raises."""
    keys = [pair.key for pair in span.attributes]
    if names.SOURCE in keys:
        return True
    named = [event.name for event in span.events]
    if not (registry.scopes.match(scope.name) or registry.keys.match_any(keys) or registry.events.match_any(named)):
        return False
    try:
        events = [
            SpanEvent(event.name, attributes(event.attributes), position) for position, event in enumerate(span.events)
        ]
        plain = Span(span.name, attributes(span.attributes), Scope(scope.name, scope.version), events)
        reading = read_span(plain, registry)
    except Exception:
        return True
    return reading.is_genai or any(code.endswith(".truncated_json") for code in reading.warnings)
