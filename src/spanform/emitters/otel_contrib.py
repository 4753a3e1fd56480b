"""Habits of the OpenTelemetry project's own instrumentations."""

from typing import Final

from spanform.dialects.core.answers import join_items, join_stream
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy
from spanform.model import Message, ToolResult

_BEDROCK: Final = (
    "opentelemetry.instrumentation.botocore.bedrock-runtime",
    "opentelemetry.instrumentation.genai.bedrock",
)
_CHOICES: Final = "gen_ai.request.choice.count"
_GEMINI: Final = "opentelemetry.instrumentation.google_genai"
_JAVASCRIPT: Final = "@opentelemetry/instrumentation-openai"


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    messages = conversation.messages
    if context.scope in _BEDROCK:
        conversation.messages = _without_repeated_results(messages)
    elif len(messages) < 2 or messages[0].source != "output" or context.get(_CHOICES) not in (None, 1):
        return
    elif context.scope == _JAVASCRIPT and conversation.layout == "unknown":  # one message for each Responses item
        conversation.layout = "items"
        join_items(conversation)
    elif context.scope == _GEMINI and conversation.layout == "choices" and _is_one_stream(messages):
        join_stream(conversation)


def _is_one_stream(choices: list[Message]) -> bool:
    """Each chunk is logged as a choice, and only the last has a finish reason."""
    return all(choice.finish_reason is None for choice in choices[:-1])


def _without_repeated_results(messages: list[Message]) -> list[Message]:
    """Each result is logged as a tool message, and again inside the user message that follows."""
    answered: set[str] = set()
    for message in messages:
        if message.role == "assistant":
            answered.clear()
        message.parts = [part for part in message.parts if not (isinstance(part, ToolResult) and part.id in answered)]
        answered.update(part.id for part in message.parts if isinstance(part, ToolResult) and part.id)
    return [message for message in messages if message.parts]


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    counts.lacks_cache |= context.scope in _BEDROCK


EMITTER: Final[Emitter] = Emitter(
    "otel_genai",
    scopes=(*_BEDROCK, _GEMINI, _JAVASCRIPT),
    repair=_repair,
    mark_exclusive=_mark_exclusive,
    logging_scopes=(
        "opentelemetry.instrumentation.openai_v2",
        "opentelemetry.instrumentation.botocore",
        "opentelemetry.instrumentation.genai.",
        "opentelemetry.util.genai",
        _GEMINI,
        _JAVASCRIPT,
    ),
)
