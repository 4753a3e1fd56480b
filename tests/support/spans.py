"""Requests built from plain dicts, sent through the core, and read back as plain dicts."""

import json
from dataclasses import dataclass, field

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

import spanform
from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import any_value, attributes, key_values
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.settings import CoreSettings

INTERNAL, CLIENT = 1, 3
EPOCH = 1_790_000_000  # seconds
CHAT = {"gen_ai.operation.name": "chat"}
DETAILS = "gen_ai.client.inference.operation.details"
COUNTS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "read": "cache_read.input_tokens",
    "write": "cache_creation.input_tokens",
    "reasoning": "reasoning.output_tokens",
}


@dataclass
class Sent:
    """A span to send. Events and logs are pairs of a name and attributes; times are seconds."""

    attributes: dict
    scope: str = "app"
    version: str = ""
    name: str = "step"
    events: list = field(default_factory=list)
    logs: list = field(default_factory=list)
    kind: int = INTERNAL
    id: int = 0  # without one, its place in the request, from 1
    parent: int = 0
    start: float = 0
    end: float = 2
    failed: bool = False
    resource: dict = field(default_factory=lambda: {"service.name": "shop"})


class Forwarded(dict):
    """A forwarded span's attributes."""

    def __init__(self, span):
        super().__init__(attributes(span.attributes))
        self.span = span
        self.events = [event.name for event in span.events]
        # Few tests give their spans token counts.
        self.warnings = [code for code in self.get("spanform.warnings", []) if code != "usage.missing"]

    def json(self, key):
        return json.loads(self[key])

    def messages(self, side):
        return json.loads(self.get(f"gen_ai.{side}.messages", "[]"))

    def parts(self, side):
        return [part for message in self.messages(side) for part in message["parts"]]

    def said(self, side):
        """Each message as its role and its parts: a text as itself, any other part as its type."""
        return [
            (message["role"], *(p["content"] if p["type"] == "text" else p["type"] for p in message["parts"]))
            for message in self.messages(side)
        ]

    def counts(self, prefix="gen_ai.usage."):
        return {name: self[prefix + key] for name, key in COUNTS.items() if prefix + key in self}

    def others(self):
        """The keys that are neither standard nor ours."""
        return [key for key in self if not key.startswith(("gen_ai.", "spanform."))]


def request_of(*spans):
    request = REQUEST_TYPES["traces"]()
    for place, sent in enumerate(spans, 1):
        resource = request.resource_spans.add(resource={"attributes": key_values(sent.resource)})
        span = resource.scope_spans.add(scope={"name": sent.scope, "version": sent.version}).spans.add(
            trace_id=bytes([7] * 16),
            span_id=(sent.id or place).to_bytes(8),
            parent_span_id=sent.parent.to_bytes(8) if sent.parent else b"",
            name=sent.name,
            kind=sent.kind,
            start_time_unix_nano=EPOCH * 10**9 + int(sent.start * 1e9),
            end_time_unix_nano=EPOCH * 10**9 + int(sent.end * 1e9),
            attributes=key_values(sent.attributes),
            events=[{"name": name, "attributes": key_values(fields)} for name, fields in sent.events],
        )
        if sent.failed:
            span.status.code = 2
    return request


def spans_of(request):
    return [span for resource in request.resource_spans for scope in resource.scope_spans for span in scope.spans]


def enrich(payload, settings=None, keep=(), logs=None):
    """The forwarded bytes, and the tally."""
    processed = process("traces", payload, settings or CoreSettings(), [Policy(keep=keep)], logs or {})
    return processed.outputs[0].payload, processed.tally


def read(payload):
    return [Forwarded(span) for span in spans_of(REQUEST_TYPES["traces"].FromString(payload))]


def forward_counting(*spans, settings=None, keep=()):
    request = request_of(*spans)
    logs = {
        span.trace_id + span.span_id: [_record(name, fields).SerializeToString() for name, fields in sent.logs]
        for sent, span in zip(spans, spans_of(request), strict=True)
        if sent.logs
    }
    payload, tally = enrich(request.SerializeToString(), settings, keep, logs)
    return read(payload), tally


def forward_all(*spans, settings=None, keep=()):
    forwarded, tally = forward_counting(*spans, settings=settings, keep=keep)
    assert not tally.failed
    return forwarded


def forward(attributes, settings=None, keep=(), **span):
    return forward_all(Sent(attributes, **span), settings=settings, keep=keep)[0]


def _record(name, fields):
    if name == DETAILS:
        return LogRecord(event_name=name, attributes=key_values(fields))
    return LogRecord(event_name=name, body=any_value(fields))


def text(role, content, **fields):
    """A GenAI message of one text part."""
    return {"role": role, "parts": [{"type": "text", "content": content}], **fields}


def asking(content):
    return json.dumps([text("user", content)])


def answering(content, finish_reason="stop"):
    return json.dumps([text("assistant", content, finish_reason=finish_reason)])


def usage(input, output, **parts):
    """The standard attributes for these counts."""
    counts = {"input": input, "output": output, **parts}
    return {f"gen_ai.usage.{COUNTS[name]}": count for name, count in counts.items()}


def dotted(prefix, value):
    """A nested value as flat attributes."""
    if not isinstance(value, (dict, list)):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in dotted(f"{prefix}.{name}", item).items()}


def extract(attributes, scope="app", events=()):
    """The raw input and output, and the attributes that are left."""
    span = {"name": "step", "attributes": attributes, "events": [{"name": n, "attributes": a} for n, a in events]}
    raw = spanform.normalize_io({"kind": "otel", "span": span, "context": {"scope": {"name": scope}}}).span
    return raw["input"], raw["output"], raw["metadata"]["attributes"]
