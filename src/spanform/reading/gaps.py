"""What a model call still lacks that log records could bring."""

from spanform.dialects.core.finish import finish_reason
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.otel_events import CHOICE
from spanform.model import Reasoning, ToolCall
from spanform.reading.answers import stated_finish_reasons
from spanform.reading.registry import Profile
from spanform.reading.sides import OpenSide


def content_gaps(context: SpanContext, profile: Profile, asked: OpenSide, answered: OpenSide) -> list[str]:
    """A warning code for each gap. Ask before the answer has been given the span's own finish reasons."""
    span = context.span
    if context.kind != "generation" or (span.logs and not (asked.copies or answered.copies)):
        return []  # records without any content say that the emitter was told to capture none
    gaps = [] if any(copy.kind != "instructions" for copy in asked.copies) else ["input.logs_missing"]
    if span.failed:  # it has no answer, or no end of one, to wait for
        return gaps
    if not answered.copies:
        return [*gaps, "output.logs_missing"]
    if span.logs and answered.chat and not any(copy.keys or copy.events for copy in answered.copies):
        answer = answered.chat.conversation
        if _lacks_choices(context, answer) or _lacks_items(context, profile, answer):
            gaps.append("output.incomplete")
    return gaps


def _lacks_choices(context: SpanContext, answer: Conversation) -> bool:
    """Records of choices are numbered. In a stream each may be a chunk, and only the last has a finish reason."""
    indexes = (event.attributes.get("index") for event in context.span.logs if event.name == CHOICE)
    numbers = {index for index in indexes if isinstance(index, int)}
    if not numbers:
        return False
    has_end = answer.silent_reasons or any(message.finish_reason for message in answer.messages)
    has_hole = len(numbers) <= max(numbers) - min(*numbers, 1)
    asked_for = context.get("gen_ai.request.choice.count")
    return not has_end or has_hole or (isinstance(asked_for, int) and len(numbers) < asked_for)


def _lacks_items(context: SpanContext, profile: Profile, answer: Conversation) -> bool:
    """Where each item has a record and a finish reason of its own, only the span can show that one is missing."""
    parts = [part for message in answer.messages for part in message.parts]
    ends = {reason.type for raw in stated_finish_reasons(context, profile) if (reason := finish_reason(raw))}
    if "tool-calls" in ends:
        return bool(parts) and not any(isinstance(part, ToolCall) for part in parts)
    return ends == {"stop"} and bool(parts) and all(isinstance(part, Reasoning) for part in parts)
