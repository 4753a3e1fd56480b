"""Pydantic AI's agent and tool spans. Its model calls follow the conventions."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter, Found, Link, found_at, messages_at
from spanform.model import Side

_SCOPE: Final = "pydantic-ai"
_HISTORY: Final = "pydantic_ai.all_messages"
# The provider's own, exclusive figures, beside the inclusive totals.
_BASE_COUNTS: Final = ["gen_ai.usage.details.input_tokens", "gen_ai.usage.details.output_tokens"]


def _run(context: SpanContext, side: Side) -> list[Found]:
    if context.scope != _SCOPE:
        return []
    return messages_at(context, _HISTORY, side) if side == "input" else found_at(context, ["final_result"])


EMITTER: Final[Emitter] = Emitter(
    "pydantic_ai",
    scopes=(_SCOPE,),
    keys=(*_BASE_COUNTS, "operation.cost"),
    links=(
        Link(16, "pydantic_ai.all_messages, final_result", "messages", (_HISTORY,), ("final_result",), _run),
        Link(17, "tool_arguments, tool_response", "tool", ("tool_arguments",), ("tool_response",)),
    ),
    other_content=("model_request_parameters",),
    facts={"agent_name": ("agent_name",), "cost": ("operation.cost",)},
    counts=((5, lambda context: Counts(keys=_BASE_COUNTS)),),
)
