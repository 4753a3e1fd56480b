"""Spans, reduced to what the ledger needs: ids, times, counts, names and digests, but never content."""

from hashlib import blake2b
from operator import itemgetter
from typing import Final, NamedTuple

from spanform import names
from spanform.dialects.core.fields import double
from spanform.emitters.core.counts import count
from spanform.emitters.precedence import EMITTERS
from spanform.genai_span import MODEL_CALLS, CallSigns, Facts, GenAiSpan
from spanform.jsontext import JsonObject, dumps
from spanform.ledger.digests import NO_CONTENT, ContentDigests, digest_content, digest_text
from spanform.ledger.dimensions import MAX_NAME, Dimensions, Values
from spanform.model import ToolCall, Usage
from spanform.otlp.span import KIND_CLIENT

_AGENT_SCOPES: Final = frozenset(scope for emitter in EMITTERS for scope in emitter.agent_scopes)
_INSTANCE: Final = ("service.name", "service.instance.id")


class OrdinarySpan(NamedTuple):
    """Any other span, which may lie between a call and its root."""

    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    dimensions: Values


class CallSummary(NamedTuple):
    """A GenAI span."""

    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    dimensions: Values  # the span's own
    resource_dimensions: Values | None  # None if no dimensions are asked for
    start: int  # nanoseconds since the epoch
    end: int
    failed: bool
    process: int  # a digest of the resource
    service: str
    scope: str
    kind: str
    is_discounted: bool  # by the configuration
    facts: Facts  # only those that are names or ids
    signs: CallSigns
    usage: Usage | None
    stated_cost: float | None
    finish_reasons: list[str]
    tool_calls: int  # asked for by the model
    digests: ContentDigests
    fullness: int  # the parts of all its messages
    has_answer: bool
    earlier_remainder: tuple[int, int, float] | None = None  # on a twin that spanform has written

    @property
    def is_model_call(self) -> bool:
        return self.kind in MODEL_CALLS

    @property
    def counts(self) -> tuple[int, int]:
        return (self.usage.input_tokens, self.usage.output_tokens) if self.usage else (0, 0)


def summarize(reading: GenAiSpan, process: int, dimensions: Dimensions, is_discounted: bool = False) -> CallSummary:
    span, signs, is_call = reading.span, reading.signs, reading.is_model_call
    fullness = tool_calls = 0
    if is_call:
        for message in reading.messages("input"):
            fullness += len(message.parts)
        for message in reading.messages("output"):
            fullness += len(message.parts)
            for part in message.parts:
                tool_calls += isinstance(part, ToolCall) and not part.invalid
    elif span.scope.name in _AGENT_SCOPES and reading.kind in ("agent", "chain") and span.kind != KIND_CLIENT:
        signs = signs._replace(is_wrapper=True)  # also when it comes before its calls
    if signs.stream_key is not None:
        signs = signs._replace(stream_key=str(digest_text(signs.stream_key)))
    return CallSummary(
        span.trace_id,
        span.span_id,
        span.parent_id,
        dimensions.values(span.attributes | reading.supplied) if dimensions.names else {},
        dimensions.values(span.scope.resource) if dimensions.names else None,
        span.start,
        span.end,
        span.failed or "error.type" in span.attributes,
        process,
        span.scope.service[:MAX_NAME],
        span.scope.name[:MAX_NAME],
        reading.kind,
        is_discounted,
        _names(reading.facts),
        signs,
        reading.usage,
        reading.stated_cost,
        [reason.word for reason in reading.finish_reasons],
        tool_calls,
        digest_content(reading) if is_call else NO_CONTENT,
        fullness,
        bool(reading.messages("output")),
        _remainder(span.attributes) if signs.earlier_verdict == "duplicate" else None,
    )


def digest_process(resource: JsonObject) -> int:
    """Equal for the spans of one process, even where its libraries describe it in different ways."""
    known = {key: resource[key] for key in _INSTANCE} if all(key in resource for key in _INSTANCE) else resource
    return int.from_bytes(blake2b(dumps(sorted(known.items(), key=itemgetter(0))), digest_size=7).digest())


def _remainder(attributes: JsonObject) -> tuple[int, int, float]:
    asked, answered, cost = (
        attributes.get(names.USAGE + name) for name in (names.INPUT_TOKENS, names.OUTPUT_TOKENS, names.COST)
    )
    return count(asked) or 0, count(answered) or 0, double(cost) or 0.0


def _names(facts: Facts) -> Facts:
    return Facts(
        facts.operation and facts.operation[:MAX_NAME],
        facts.provider and facts.provider[:MAX_NAME],
        facts.request_model and facts.request_model[:MAX_NAME],
        facts.response_model and facts.response_model[:MAX_NAME],
        facts.response_id and facts.response_id[-MAX_NAME:],
        tool_name=facts.tool_name and facts.tool_name[:MAX_NAME],
        error_type=facts.error_type and facts.error_type[:MAX_NAME],
        first_chunk_seconds=facts.first_chunk_seconds,
    )
