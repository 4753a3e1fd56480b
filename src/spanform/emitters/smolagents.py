"""smolagents under OpenInference, which writes each traced method's arguments, with objects as Python prints them."""

from typing import Final

from spanform.dialects.core.copies import absorb
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.fields import dig
from spanform.dialects.core.python_text import printed_object
from spanform.dialects.core.sides import Conversation, read_side
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, ToolValue
from spanform.emitters.core.places import Copy
from spanform.jsontext import Json, JsonObject
from spanform.model import Side


def _response(context: SpanContext) -> JsonObject:
    """The provider's own, which alone has the finish reason and the break-outs."""
    return printed_object(context.object("output.value").get("raw")) or {}


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    if context.kind != "generation":
        return
    if copy.keys == ["input.value"]:
        printed = context.object("input.value").get("messages")
        if isinstance(printed, list) and all(messages := [printed_object(text) for text in printed]):
            conversation.messages = read_side(messages, "input", Toolbox()).messages
            conversation.is_chat = False  # the dotted messages stay the winner
    elif copy.keys == ["output.value"] and conversation.messages and (response := _response(context)):
        answer, own = conversation.messages[0], read_side(response, "output", Toolbox())
        if answer.metadata and not own.lossy and absorb(conversation, own):
            answer.metadata.pop("raw", None)
            conversation.rest |= own.rest
    for message in conversation.messages:
        if message.sender_name == "tool-call":  # its own role for earlier calls, which it sends as the assistant's text
            message.role, message.sender_name = "assistant", None


def _unwrap_tool(context: SpanContext, side: Side, value: Json) -> ToolValue | None:
    if side == "output" or not isinstance(dig(value, "kwargs"), dict) or "sanitize_inputs_outputs" not in value:
        return None
    return None if value.get("args") else ToolValue(value["kwargs"])


EMITTER: Final[Emitter] = Emitter(
    "smolagents",
    scopes=("openinference.instrumentation.smolagents",),
    repair=_repair,
    unwrap_tool=_unwrap_tool,
    facts={"response_id": (lambda context: _response(context).get("id"),)},
    responses=lambda context: [_response(context)],
    loggers=("smolagents",),
)
