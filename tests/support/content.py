"""Captures and odd spans with a marker address in their content."""

import json
import re
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spanform.otlp.json import parse_request
from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import key_values

CORPUS = Path(__file__).parents[1] / "corpus"
CAPTURES = sorted((CORPUS / "captures").glob("*.jsonl"))
MARKER = "quokka.marker@wombat.example"

# Words of the scenarios' system prompts, questions, tool arguments, tool results, reasoning and answers.
ANCHORS = ("concise", "patient", "what time", "Eratosthenes", "Europe/Zurich", "minus three", "Quarter past", "learner")
_ANCHOR = re.compile("|".join((*ANCHORS, "snowing", "upward")))


def leaks(data):
    """Whether either half of the marker is in the bytes or text."""
    return re.search(b"quokka|wombat", data.encode() if isinstance(data, str) else data) is not None


def marked_requests(capture):
    """The capture's signals and requests, logs first, with the marker in every copy of the content."""
    lines = [json.loads(_ANCHOR.sub(rf"\g<0> {MARKER} ", line)) for line in capture.read_text().split("\n") if line]
    signals = {"resourceLogs": "logs", "resourceSpans": "traces", "resourceMetrics": "metrics"}
    return [(signal, parse_request(signal, line)) for key, signal in signals.items() for line in lines if key in line]


def span_of(attributes, name="chat", events=(), status=None, number=1):
    span = Span(trace_id=number.to_bytes(16), span_id=number.to_bytes(8), name=name, attributes=key_values(attributes))
    for event_name, event_attributes in events:
        span.events.add(name=event_name, attributes=key_values(event_attributes))
    if status:
        span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=status))
    return span


def traces_of(*spans):
    request = REQUEST_TYPES["traces"]()
    request.resource_spans.add().scope_spans.add().spans.extend(spans)
    return request


def spans_in(payload):
    resources = REQUEST_TYPES["traces"].FromString(payload).resource_spans
    return [span for resource in resources for scope in resource.scope_spans for span in scope.spans]


def conversation(text, role="user"):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-5-mini"}
_SAID = f"Write to {MARKER} today"
_ESCAPED = _SAID.replace("@", "\\u0040")


def _linked():
    span = span_of(CHAT)
    span.links.add(trace_id=bytes(16), attributes=key_values({"reason": _SAID}))
    return span


ODD_SPANS = {
    "truncated JSON": span_of(
        CHAT | {"gen_ai.input.messages": f'[{{"role": "user", "parts": [{{"content": "{_ESCAPED}'}
    ),
    "status and exception": span_of(
        CHAT,
        status=_SAID,
        events=[("exception", {"exception.message": _SAID, "exception.stacktrace": f"Traceback:\n{_SAID!r}"})],
    ),
    "already normalized": span_of(CHAT | {"spanform.source": "otel", "gen_ai.input.messages": conversation(_SAID)}),
    "nested past the limit": span_of(CHAT | {"input.value": "[" * 5000 + json.dumps(_SAID) + "]" * 5000}),
    "only input.value": span_of({"input.value": _SAID}, name="step"),
    "only input": span_of({"input": json.dumps(json.dumps({"q": _SAID}))}, name="step"),
    "application state": span_of({"openinference.span.kind": "CHAIN", "output.value": repr({_SAID: [_SAID]})}),
    "unknown attributes": span_of(CHAT | {"acme.question": {"text": [_SAID]}, f"acme.by.{MARKER}": "x y"}),
    "unknown operation": span_of({"gen_ai.operation.name": "rerank", "acme.query": _SAID}, status=_SAID),
    "flattened chunks": span_of(
        {
            f"llm.output_messages.0.message.contents.{n}.message_content.text": c
            for n, c in enumerate(MARKER.partition("@"))
        }
    ),
    "span name": span_of(CHAT, name=_SAID),
    "event name": span_of(CHAT, events=[(_SAID, {})]),
    "link": _linked(),
    "stream chunks": span_of(
        CHAT,
        events=[
            (
                f"mlflow.chunk.item.{number}",
                {"mlflow.chunk.value": json.dumps({"choices": [{"delta": {"content": c}}]})},
            )
            for number, c in enumerate(MARKER.partition("@"))
        ],
    ),
}
