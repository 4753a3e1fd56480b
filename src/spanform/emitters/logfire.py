"""Pydantic Logfire."""

from typing import Final

from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter, Found, Link
from spanform.emitters.otel_events import CHOICE, choices_found, message_of
from spanform.jsontext import Json, JsonObject, to_text
from spanform.model import Side, ToolCall

_REQUEST: Final = "request_data"
_RESPONSE: Final = "response_data"
_RAW_USAGE: Final = "gen_ai.usage.raw"


def _event_list(context: SpanContext, side: Side) -> list[Found]:
    items = context.json("events") if "events" in context.attributes else None
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return []
    named = [(to_text(item.get("event.name")), item) for item in items]
    chosen = [(name, item) for name, item in named if (name == CHOICE) == (side == "output")]
    messages = [message_of(name, item) for name, item in chosen]
    if not messages:
        return []
    # Any application may have a list called `events`.
    holds_messages = all(name.startswith("gen_ai.") for name, _ in chosen)
    found = Found(None, ["events"], messages) if side == "input" else choices_found(messages, ["events"], [])
    found.value = messages[0] if side == "output" and len(messages) == 1 else messages
    found.holds = "messages" if holds_messages else "value"
    return [found]


def _exchange(context: SpanContext, side: Side) -> list[Found]:
    if not context.scope.startswith("logfire"):
        return []
    if side == "input":  # newer versions keep only the model here
        request = context.object(_REQUEST)
        has_messages = any(name in request for name in ("messages", "input", "prompt"))
        return [Found(context.get(_REQUEST), [_REQUEST])] if has_messages else []
    response = dict(context.object(_RESPONSE))
    if "combined_chunk_content" in response:
        response["message"] = {"role": "assistant", "content": response.pop("combined_chunk_content")}
    return [Found(context.get(_RESPONSE), [_RESPONSE], response)] if "message" in response else []


def _repair(context: SpanContext, found: Found, conversation: Conversation) -> None:
    if context.scope == "logfire.anthropic" and found.keys == [_RESPONSE]:
        for message in conversation.messages:
            for part in message.parts:
                if isinstance(part, ToolCall) and isinstance(part.input, dict) and part.input.keys() == {"input"}:
                    part.input = part.input["input"]


def _responses(context: SpanContext) -> list[Json]:
    return [{"usage": context.json(_RAW_USAGE)}]


def _stream_key(context: SpanContext) -> str | None:
    """A streamed call is a span for the request, and later a zero-length one that has the request and the answer."""
    if context.scope.startswith("logfire") and context.object(_REQUEST).get("stream") is True:
        return to_text([context.get(_REQUEST), context.get("gen_ai.input.messages")])
    return None


def _parameters(context: SpanContext) -> list[JsonObject]:
    return [context.object(_REQUEST)]


EMITTER: Final[Emitter] = Emitter(
    "logfire",
    keys=(_RAW_USAGE,),
    links=(
        Link(9, "prompt, all_messages_events", "opaque", ("prompt",), ("all_messages_events",)),
        Link(11, "events", "messages", ("events",), ("events",), _event_list),
        Link(21.5, "request_data, response_data", "value", (_REQUEST,), (_RESPONSE,), _exchange),
    ),
    repair=_repair,
    parameters=_parameters,
    counts=((5, lambda context: Counts(keys=[_RAW_USAGE])),),
    responses=_responses,
    stream_key=_stream_key,
)
