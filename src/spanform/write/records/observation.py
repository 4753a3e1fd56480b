"""The flat facts about a span with which its records start."""

from typing import Final

from spanform import names
from spanform.genai_span import GenAiSpan
from spanform.jsontext import JsonObject
from spanform.ledger.entries import Entry
from spanform.model import with_optional

_REPEATS: Final = {"duplicate": "twin", "rollup": "rollup", "discounted": "discounted", "unbilled": "unbilled"}


def to_observation(reading: GenAiSpan, entry: Entry) -> JsonObject:
    span, facts = reading.span, reading.facts
    is_counted = entry.verdict == "counted"
    return with_optional(
        {"traceId": span.trace_id.hex(), "spanId": span.span_id.hex(), "name": span.name, "kind": reading.kind},
        parentSpanId=span.parent_id.hex() or None,
        startTimeUnixNano=str(span.start),
        endTimeUnixNano=str(span.end),
        service=span.scope.service or None,
        operation=facts.operation,
        provider=facts.provider,
        model=facts.model,
        conversationId=facts.conversation_id,
        userId=facts.user_id,
        parameters={key.removeprefix(names.REQUEST): value for key, value in reading.parameters.items()} or None,
        usage=entry.usage.to_dict() if entry.usage and is_counted else None,
        costUsd=entry.cost if is_counted else None,
        **repeat_marks(entry),
    )


def repeat_marks(entry: Entry) -> JsonObject:
    """What a record says if its span only repeats another span's call, or the tokens of the calls inside it."""
    is_repeat = entry.verdict != "counted" and (entry.verdict != "rollup" or entry.usage is not None)
    return with_optional(
        {}, repeats=_REPEATS[entry.verdict] if is_repeat else None, duplicateOf=entry.duplicate_of.hex() or None
    )
