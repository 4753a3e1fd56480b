"""Pydantic AI's agent and tool spans. Its model calls follow the conventions."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place, copies_at, messages_at
from spanform.model import Side

_SCOPE: Final = "pydantic-ai"
_HISTORY: Final = "pydantic_ai.all_messages"
# The provider's own, exclusive figures, beside the inclusive totals.
_BASE_COUNTS: Final = ("gen_ai.usage.details.input_tokens", "gen_ai.usage.details.output_tokens")


def _run(context: SpanContext, side: Side) -> list[Copy]:
    if context.scope != _SCOPE:
        return []
    return messages_at(context, _HISTORY) if side == "input" else copies_at(context, ["final_result"])


AGENT_RUN: Final = Place("pydantic_ai.all_messages, final_result", "messages", (_HISTORY,), ("final_result",), _run)
TOOL_CALL: Final = Place("tool_arguments, tool_response", "tool", ("tool_arguments",), ("tool_response",))

EMITTER: Final[Emitter] = Emitter(
    "pydantic_ai",
    scopes=(_SCOPE,),
    keys=(*_BASE_COUNTS, "operation.cost"),
    places=(AGENT_RUN, TOOL_CALL),
    other_content=("model_request_parameters",),
    facts={"agent_name": ("agent_name",), "cost": ("operation.cost",)},
    usage_keys=_BASE_COUNTS,
    name_keys=("agent_name",),
    loggers=("pydantic_ai",),
    agent_scopes=(_SCOPE,),
)
