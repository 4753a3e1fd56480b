"""Telling GenAI spans from others, for the content policy."""

from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.trace.v1 import trace_pb2

from spanform.otlp.span import Event, Scope, Span
from spanform.otlp.values import attributes
from spanform.reading import span as reading
from spanform.reading.registry import BUILT_IN, Registry


def is_genai(span: trace_pb2.Span, scope: InstrumentationScope, registry: Registry = BUILT_IN) -> bool:
    """Also true of our own output, and of a span that looks like one but cannot be read. Never raises."""
    keys = [pair.key for pair in span.attributes]
    if "spanform.source" in keys:
        return True
    names = [event.name for event in span.events]
    if not (registry.scopes.match(scope.name) or registry.keys.match_any(keys) or registry.events.match_any(names)):
        return False
    try:
        events = [
            Event(event.name, attributes(event.attributes), position) for position, event in enumerate(span.events)
        ]
        plain = Span(span.name, attributes(span.attributes), Scope(scope.name, scope.version), events)
        opened = reading.open_span(plain, registry)
        if opened.context.kind != "span" or opened.context.warnings:
            return True
        read = reading.read_span(plain, registry)
    except Exception:
        return True
    return read.context.too_deep or reading.is_genai(read)
