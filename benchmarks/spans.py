"""Endless streams of spans, each with its own ids, text and counts."""

import itertools
import json
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from spanform.otlp.json import parse_request
from spanform.otlp.values import key_values

CORPUS = Path(__file__).parent.parent / "tests" / "corpus"

# In every id and message. It is overwritten as a request is sent, so that no request is sent twice.
STAMP = "~#~#"
# Starts every trace id, so that the sink can count spans without decoding them.
TRACE_ID_PREFIX = b"\xbe\x4c\x11\xfa"

START = 1_790_000_000 * 10**9
WORDS = "order refund invoice delivery account please because when could the a is of for Zürich weather 注文".split()  # noqa: SIM905


class Sent(NamedTuple):
    resource: Resource
    scope: InstrumentationScope
    span: Span


def http_and_database() -> Iterator[Sent]:
    """Traces of one HTTP server span and one database span."""
    resource = resource_of("shop")
    scopes = [InstrumentationScope(name=f"opentelemetry.instrumentation.{name}") for name in ("fastapi", "psycopg")]
    for number in itertools.count():
        request = {
            "http.request.method": "GET",
            "http.route": "/orders/{id}",
            "http.response.status_code": 200,
            "http.response.body.size": 500 + number,
            "url.scheme": "https",
            "url.path": f"/orders/{tag(number)}",
            "url.query": "expand=items,customer",
            "server.address": "shop.example.com",
            "server.port": 443,
            "client.address": f"192.0.2.{number % 256}",
            "network.peer.port": 1024 + number % 60_000,
            "network.protocol.version": "1.1",
            "user_agent.original": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140",
        }
        query = {
            "db.system.name": "postgresql",
            "db.namespace": "shop",
            "db.collection.name": "orders",
            "db.operation.name": "SELECT",
            "db.query.text": "SELECT o.id, o.status, o.total, c.name FROM orders o JOIN customers c "
            f"ON c.id = o.customer_id WHERE o.id = '{tag(number)}'",
            "db.response.returned_rows": number % 50,
            "server.address": "db.example.com",
            "server.port": 5432,
            "code.function.name": "shop.orders.load_order",
        }
        server = span_of(number, "GET /orders/{id}", Span.SPAN_KIND_SERVER, request)
        client = span_of(number, "SELECT orders", Span.SPAN_KIND_CLIENT, query)
        client.parent_span_id = server.span_id
        yield Sent(resource, scopes[0], server)
        yield Sent(resource, scopes[1], client)


def histories(length: int) -> Iterator[Sent]:
    """Chat calls with `length` input messages, in OpenInference's form and in the GenAI conventions' form by turns."""
    resource, chance = resource_of("support"), random.Random(length)
    forms = [
        (InstrumentationScope(name="openinference.instrumentation.openai"), _openinference),
        (InstrumentationScope(name="opentelemetry.instrumentation.openai_v2"), _genai),
    ]
    sentences = [" ".join(chance.choices(WORDS, k=20)) for _ in range(1000)]
    for number, (scope, form) in enumerate(itertools.cycle(forms)):
        texts = [f"{chance.choice(sentences)} {tag(number)}.{turn}" for turn in range(length)]
        turns = zip(itertools.cycle(("user", "assistant")), texts[:-1], strict=False)
        messages = [("system", "You answer questions about orders."), *turns]
        attributes = form(messages, texts[-1], 30 * length + number, 20 + number % 997)
        yield Sent(resource, scope, span_of(number, "chat", Span.SPAN_KIND_CLIENT, attributes))


def captures(pattern: str) -> Iterator[Sent]:
    """Copy after copy of the corpus captures whose names match."""
    found = [Capture(path) for path in sorted(CORPUS.glob("captures/*.jsonl")) if re.search(pattern, path.name)]
    for number, capture in enumerate(itertools.cycle(found)):
        yield from capture.copy(number)


class Capture:
    """A capture's spans, prepared so that copies with other ids, text, counts and times are cheap to make."""

    def __init__(self, path: Path) -> None:
        name = json.loads(path.with_suffix(".meta.json").read_text())["scenario"]
        scenario = json.loads((CORPUS / "scenarios" / f"{name}.json").read_text())
        self._figures = _figures(scenario)
        self._variable = re.compile(
            rf"({STAMP}|(?<![\w./-])(?<!\d:)(?:{'|'.join(map(str, self._figures))})(?![\w.:/-]))"
        )
        self._pieces: dict[str, list[str]] = {}
        lines = _phrases(scenario).sub(rf"\g<0>{STAMP}", path.read_text()).split("\n")
        self._spans = [
            Sent(resource.resource, scope.scope, span)
            for line in lines
            if '"resourceSpans"' in line
            for resource in parse_request("traces", line.encode()).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]

    def copy(self, number: int) -> Iterator[Sent]:
        more_input, more_output = number, number % 997
        counts = {figure: figure + i * more_input + o * more_output for figure, (i, o) in self._figures.items()}
        texts = {str(figure): str(count) for figure, count in counts.items()} | {STAMP: tag(number)}
        for resource, scope, original in self._spans:
            span = Span()
            span.CopyFrom(original)
            span.trace_id = _trace_id(number, span.trace_id)
            span.span_id = _span_id(number, span.span_id)
            span.parent_span_id = span.parent_span_id and _span_id(number, span.parent_span_id)
            span.start_time_unix_nano += number * 10**9
            span.end_time_unix_nano += number * 10**9
            for holder in (span, *span.events):
                for pair in holder.attributes:
                    self._vary(pair.value, counts, texts)
            yield Sent(resource, scope, span)

    def _vary(self, value: AnyValue, counts: dict[int, int], texts: dict[str, str]) -> None:
        if text := value.string_value:
            if text not in self._pieces:
                self._pieces[text] = self._variable.split(text)
            if len(pieces := self._pieces[text]) > 1:
                value.string_value = "".join([texts.get(piece, piece) for piece in pieces])
        elif value.int_value in counts:
            value.int_value = counts[value.int_value]
        else:
            for inner in (*value.array_value.values, *(pair.value for pair in value.kvlist_value.values)):
                self._vary(inner, counts, texts)


def _phrases(scenario: dict) -> re.Pattern[str]:
    """Finds a phrase of each message, tool call and result, and the response ids, under any depth of JSON escapes."""
    calls = [call for step in scenario["steps"] for call in step["calls"]]
    texts = [scenario["user"], *(turn["text"] for turn in scenario["history"])]
    texts += [step[key] for step in scenario["steps"] for key in ("text", "reasoning") if step[key]]
    texts += [text for call in calls for text in (call["id"], call["result"], *call["arguments"].values())]
    # Short, so that a streamed answer has the phrase within one chunk.
    phrases = sorted({max(re.findall(r"[\w ]+", text), key=len)[:12] for text in texts}, reverse=True)
    escaped = ["".join(c if c.isascii() else rf"(?:{c}|\\+u(?i:{ord(c):04x}))" for c in phrase) for phrase in phrases]
    return re.compile("|".join([*escaped, r"step\d"]))


def _figures(scenario: dict) -> dict[int, tuple[int, int]]:
    """Each token count that an emitter may write, and how many calls' input and output it holds."""
    steps = [step["usage"] for step in scenario["steps"]]
    whole = {key: sum(usage[key] for usage in steps) for key in steps[0]}
    figures = {}
    for usage, calls in [(whole, len(steps)), *((usage, 1) for usage in steps)]:
        inputs = [
            usage["input"] - read - write for read in (0, usage["cache_read"]) for write in (0, usage["cache_write"])
        ]
        outputs = [usage["output"], usage["output"] - usage["reasoning"]]
        figures |= {i + o: (calls, calls) for i in inputs for o in outputs}
        figures |= dict.fromkeys(inputs, (calls, 0)) | dict.fromkeys(outputs, (0, calls))
    return figures


def _openinference(messages: list[tuple[str, str]], answer: str, input_tokens: int, output_tokens: int) -> dict:
    request = {"model": "gpt-5-mini", "messages": [{"role": role, "content": text} for role, text in messages]}
    response = {
        "object": "chat.completion",
        "model": "gpt-5-mini",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": input_tokens, "completion_tokens": output_tokens},
    }
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.system": "openai",
        "llm.model_name": "gpt-5-mini",
        "input.value": json.dumps(request),
        "input.mime_type": "application/json",
        "output.value": json.dumps(response),
        "output.mime_type": "application/json",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": answer,
        "llm.token_count.prompt": input_tokens,
        "llm.token_count.completion": output_tokens,
    }
    for index, (role, text) in enumerate(messages):
        attributes[f"llm.input_messages.{index}.message.role"] = role
        attributes[f"llm.input_messages.{index}.message.content"] = text
    return attributes


def _genai(messages: list[tuple[str, str]], answer: str, input_tokens: int, output_tokens: int) -> dict:
    def message(role: str, text: str) -> dict:
        return {"role": role, "parts": [{"type": "text", "content": text}]}

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-5-mini",
        "gen_ai.input.messages": json.dumps([message(role, text) for role, text in messages]),
        "gen_ai.output.messages": json.dumps([message("assistant", answer) | {"finish_reason": "stop"}]),
        "gen_ai.usage.input_tokens": input_tokens,
        "gen_ai.usage.output_tokens": output_tokens,
    }


def resource_of(service: str) -> Resource:
    sdk = {"telemetry.sdk.language": "python", "telemetry.sdk.name": "opentelemetry", "telemetry.sdk.version": "1.46.1"}
    return Resource(attributes=key_values({"service.name": service} | sdk))


def span_of(number: int, name: str, kind: Span.SpanKind.ValueType, attributes: dict) -> Span:
    start = START + number * 10**9
    return Span(
        trace_id=_trace_id(number, b""),
        span_id=_span_id(number, name.encode()),
        name=name,
        kind=kind,
        start_time_unix_nano=start,
        end_time_unix_nano=start + 10**8,
        attributes=key_values(attributes),
    )


def tag(number: int) -> str:
    return f"x{STAMP}{number:x}"


def _trace_id(number: int, original: bytes) -> bytes:
    return TRACE_ID_PREFIX + STAMP.encode() + number.to_bytes(4) + zlib.crc32(original).to_bytes(4)


def _span_id(number: int, original: bytes) -> bytes:
    return STAMP.encode() + zlib.crc32(original, number).to_bytes(4)
