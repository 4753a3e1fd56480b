"""A GenAI span, reduced to what deciding on its tokens needs."""

from dataclasses import dataclass
from typing import Literal

from spanform.model import Text, ToolCall, Usage
from spanform.otlp.span import KIND_CLIENT, Span
from spanform.reading.facts import Facts, own_cost
from spanform.reading.span import Reading
from spanform.write.genai import Rewrite

# Whose tokens they are: the span's own, those of the calls inside it, or those of another span for the same call.
Standing = Literal["counted", "rollup", "duplicate", "discounted"]


@dataclass(slots=True, eq=False)
class Call:
    span: Span
    kind: str
    facts: Facts
    rewrite: Rewrite
    usage: Usage | None
    cost: float | None
    standing: Standing
    duplicate_of: bytes = b""
    traces_the_client: bool = False
    stream_key: str | None = None
    question: str | None = None  # the last text of the input
    answer_parts: int = 0
    fullness: int = 0
    tool_calls: int = 0


def call_of(reading: Reading, rewrite: Rewrite) -> Call:
    context, emitters = reading.context, reading.profile.emitters
    span = context.span
    surrounds_calls = reading.is_wrapper or (context.kind in ("agent", "chain") and span.kind != KIND_CLIENT)
    usage = reading.tokens.usage if reading.tokens else None
    standing: Standing = "rollup" if surrounds_calls else "counted"
    call = Call(span, context.kind, reading.facts, rewrite, usage, own_cost(context, reading.profile), standing)
    if not reading.is_model_call:
        return call

    for emitter in emitters:
        call.traces_the_client |= emitter.traces_the_client
        if emitter.stream_key:
            call.stream_key = emitter.stream_key(context)
        if emitter.repeats_parent and emitter.repeats_parent(context):
            call.standing, call.duplicate_of = "duplicate", span.parent_id
    asked = reading.messages("input")
    answered = [part for message in reading.messages("output") for part in message.parts]
    if asked and asked[-1].role == "user" and isinstance(last := asked[-1].parts[-1], Text):
        call.question = last.text
    call.answer_parts = len(answered)
    call.fullness = sum(len(message.parts) for message in asked) + len(answered)
    call.tool_calls = sum(isinstance(part, ToolCall) and not part.invalid for part in answered)
    return call
