"""Pydantic Logfire."""

from typing import Final

from spanform import names
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place
from spanform.emitters.otel_events import CHOICE, choices_copy, message_of
from spanform.jsontext import Json, JsonObject, to_text
from spanform.model import Side, ToolCall

_REQUEST: Final = "request_data"
_RESPONSE: Final = "response_data"
_RAW_USAGE: Final = "gen_ai.usage.raw"


def _event_list(context: SpanContext, side: Side) -> list[Copy]:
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
    copy = Copy(None, ["events"], messages) if side == "input" else choices_copy(messages, ["events"], [])
    copy.value = messages[0] if side == "output" and len(messages) == 1 else messages
    copy.kind = "messages" if holds_messages else "value"
    return [copy]


def _exchange(context: SpanContext, side: Side) -> list[Copy]:
    if not context.scope.startswith("logfire"):
        return []
    if side == "input":  # newer versions keep only the model here
        request = context.object(_REQUEST)
        has_messages = any(name in request for name in ("messages", "input", "prompt"))
        return [Copy(context.get(_REQUEST), [_REQUEST])] if has_messages else []
    response = dict(context.object(_RESPONSE))
    if "combined_chunk_content" in response:
        response["message"] = {"role": "assistant", "content": response.pop("combined_chunk_content")}
    return [Copy(context.get(_RESPONSE), [_RESPONSE], response)] if "message" in response else []


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    if context.scope == "logfire.anthropic" and copy.keys == [_RESPONSE]:
        for message in conversation.messages:
            for part in message.parts:
                if isinstance(part, ToolCall) and isinstance(part.input, dict) and part.input.keys() == {"input"}:
                    part.input = part.input["input"]


def _responses(context: SpanContext) -> list[Json]:
    return [{"usage": context.json(_RAW_USAGE)}]


def _stream_key(context: SpanContext) -> str | None:
    """A streamed call is a span for the request, and later a zero-length one that has the request and the answer."""
    if not context.scope.startswith("logfire") or context.kind != "generation" or context.get(_REQUEST) is None:
        return None
    # Newer versions do not say that it is a stream.
    has_answer = context.get(_RESPONSE) is not None or context.get(names.MESSAGES["output"]) is not None
    if context.object(_REQUEST).get("stream") is True or context.get("logfire.span_type") == "log" or not has_answer:
        return to_text([context.get(_REQUEST), context.get(names.MESSAGES["input"])])
    return None


def _parameters(context: SpanContext) -> list[JsonObject]:
    return [context.object(_REQUEST)]


AGENT_RUN: Final = Place("prompt, all_messages_events", "opaque", ("prompt",), ("all_messages_events",))
EVENT_LIST: Final = Place("events", "messages", ("events",), ("events",), _event_list)
EXCHANGE: Final = Place("request_data, response_data", "value", (_REQUEST,), (_RESPONSE,), _exchange)

EMITTER: Final[Emitter] = Emitter(
    "logfire",
    keys=(_RAW_USAGE,),
    places=(AGENT_RUN, EVENT_LIST, EXCHANGE),
    repair=_repair,
    parameters=_parameters,
    usage_keys=(_RAW_USAGE,),
    responses=_responses,
    stream_key=_stream_key,
)
