"""LiveKit Agents."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place, copies_at
from spanform.model import Side

_SCOPE: Final = "livekit-agents"
_KINDS: Final = {"agent_turn": "agent", "start_agent_activity": "agent", "function_tool": "tool"}
_HISTORY: Final = "lk.chat_ctx"
_INPUT: Final = ("lk.input_text", "lk.user_transcript", _HISTORY, "lk.user_input", "lk.function_tool.arguments")
_OUTPUT: Final = ("lk.function_tool.output", "lk.response.text")


def _find(context: SpanContext, side: Side) -> list[Copy]:
    copies = copies_at(context, _INPUT if side == "input" else _OUTPUT)
    for copy in copies:
        history = context.object(_HISTORY) if copy.keys == [_HISTORY] else {}
        if history.keys() == {"items"}:
            copy.content = history["items"]
    return copies


def kind(context: SpanContext) -> str | None:
    return _KINDS.get(context.span.name) if context.scope == _SCOPE else None


VALUES: Final = Place("lk.*", "value", _INPUT, _OUTPUT, _find)

EMITTER: Final[Emitter] = Emitter(
    "livekit",
    scopes=(_SCOPE,),
    keys=("lk.function_tool.*",),
    places=(VALUES,),
    other_content=("lk.instructions", "lk.response.function_calls"),
    kinds=(kind,),
    facts={
        "tool_name": ("lk.function_tool.name",),
        "tool_call_id": ("lk.function_tool.id",),
        "first_chunk": ("lk.response.ttft",),
    },
    loggers=("livekit.agents",),
)
