"""A GenAI span, reduced to what the ledger needs."""

from typing import NamedTuple

from spanform.genai_span import CallSigns, Facts, GenAiSpan
from spanform.model import FINISH_WORDS, Text, ToolCall, Usage
from spanform.otlp.span import KIND_CLIENT


class CallSummary(NamedTuple):
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    start: int  # nanoseconds since the epoch
    end: int
    failed: bool
    resource: bytes
    service: str
    scope: str
    kind: str
    is_remote: bool
    is_discounted: bool  # by the configuration
    facts: Facts
    signs: CallSigns
    usage: Usage | None
    stated_cost: float | None
    finish_reasons: list[str]
    tool_calls: int  # asked for by the model
    question: str | None  # the last text of the input
    answer_parts: int
    fullness: int


def summarize(reading: GenAiSpan, resource: bytes, is_discounted: bool) -> CallSummary:
    span = reading.span
    asked = reading.messages("input") if reading.is_model_call else []
    answered = [part for message in reading.messages("output") for part in message.parts if reading.is_model_call]
    last = asked[-1].parts[-1] if asked and asked[-1].role == "user" else None
    return CallSummary(
        span.trace_id,
        span.span_id,
        span.parent_id,
        span.start,
        span.end,
        span.failed or "error.type" in span.attributes,
        resource,
        span.scope.service,
        span.scope.name,
        reading.kind,
        span.kind == KIND_CLIENT,
        is_discounted,
        reading.facts,
        reading.signs,
        reading.usage,
        reading.stated_cost,
        [FINISH_WORDS[reason.type] for reason in reading.finish_reasons],
        sum(isinstance(part, ToolCall) and not part.invalid for part in answered),
        last.text if isinstance(last, Text) else None,
        len(answered),
        sum(len(message.parts) for message in asked) + len(answered),
    )
