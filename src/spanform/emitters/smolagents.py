"""smolagents under OpenInference, which writes each traced method's arguments, with objects as Python prints them."""

from typing import Final

from spanform.dialects.core.copies import absorb
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.python_text import printed_object
from spanform.dialects.core.sides import Conversation, read_side
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy
from spanform.jsontext import JsonObject


def _response(context: SpanContext) -> JsonObject:
    """The provider's own, which alone has the finish reason and the break-outs."""
    return printed_object(context.object("output.value").get("raw")) or {}


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    if context.kind != "generation":
        return
    if copy.keys == ["output.value"] and conversation.messages and (response := _response(context)):
        answer, own = conversation.messages[0], read_side(response, "output", Toolbox())
        if answer.metadata and not own.lossy and absorb(conversation, own):
            answer.metadata.pop("raw", None)
            conversation.rest |= own.rest
    for message in conversation.messages:
        if message.sender_name == "tool-call":  # its own role for earlier calls, which it sends as the assistant's text
            message.role, message.sender_name = "assistant", None


EMITTER: Final[Emitter] = Emitter(
    "smolagents",
    scopes=("openinference.instrumentation.smolagents",),
    repair=_repair,
    facts={"response_id": (lambda context: _response(context).get("id"),)},
    responses=lambda context: [_response(context)],
    loggers=("smolagents",),
    agent_scopes=("openinference.instrumentation.smolagents",),
)
