"""The OpenAI Agents SDK under Logfire, which writes the fields of the SDK's own trace under bare names."""

from typing import Final

from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, kind_by
from spanform.emitters.core.places import Copy, Place, copies_at
from spanform.jsontext import Json
from spanform.model import Side

_INPUT: Final = "raw_input"
_RESPONSE: Final = "response"
_KINDS: Final = {"Function: {name}": "tool", "Agent run: {name!r}": "agent"}


def _exchange(context: SpanContext, side: Side) -> list[Copy]:
    if side == "output":
        return copies_at(context, [_RESPONSE])
    if (asked := context.get(_INPUT)) is None:
        return []
    # Only the response, which echoes them, has the instructions.
    request = {"input": context.json(_INPUT), "instructions": context.object(_RESPONSE).get("instructions")}
    return [Copy(asked, [_INPUT], request)]


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    """Logfire makes `events` from the input and the response, as one list with no border between the two."""
    if copy.keys == ["events"] and context.get(_INPUT) is not None and context.object(_RESPONSE):
        conversation.messages = []


def _name_of(wanted: str, context: SpanContext) -> Json:
    return context.get("name") if context.kind == wanted else None


kind: Final = kind_by("logfire.msg_template", _KINDS)


EXCHANGE: Final = Place("raw_input, response", "value", find=_exchange)

EMITTER: Final[Emitter] = Emitter(
    "logfire",
    scopes=("logfire.openai_agents",),
    places=(EXCHANGE,),
    other_content=(_INPUT,),
    repair=_repair,
    kinds=(kind,),
    facts={
        "tool_name": (lambda context: _name_of("tool", context),),
        "agent_name": (lambda context: _name_of("agent", context),),
    },
    parameters=lambda context: [context.object("model_settings")],
)
