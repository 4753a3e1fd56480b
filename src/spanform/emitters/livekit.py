"""LiveKit Agents."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, Found, Link, found_at
from spanform.model import Side

_SCOPE: Final = "livekit-agents"
_KINDS: Final = {"agent_turn": "agent", "start_agent_activity": "agent", "function_tool": "tool"}
_HISTORY: Final = "lk.chat_ctx"
_INPUT: Final = ("lk.input_text", "lk.user_transcript", _HISTORY, "lk.user_input", "lk.function_tool.arguments")
_OUTPUT: Final = ("lk.function_tool.output", "lk.response.text")


def _find(context: SpanContext, side: Side) -> list[Found]:
    found = found_at(context, _INPUT if side == "input" else _OUTPUT)
    for copy in found:
        history = context.object(_HISTORY) if copy.keys == [_HISTORY] else {}
        if history.keys() == {"items"}:
            copy.content = history["items"]
    return found


def _kind(context: SpanContext) -> str | None:
    return _KINDS.get(context.span.name) if context.scope == _SCOPE else None


EMITTER: Final[Emitter] = Emitter(
    "livekit",
    scopes=(_SCOPE,),
    keys=("lk.function_tool.*",),
    links=(Link(10, "lk.*", "value", _INPUT, _OUTPUT, _find),),
    other_content=("lk.instructions", "lk.response.function_calls"),
    kinds=((8, _kind),),
    facts={"tool_name": ("lk.function_tool.name",), "tool_call_id": ("lk.function_tool.id",)},
)
