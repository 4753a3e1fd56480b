"""LiveKit Agents."""

from typing import Final

from spanform.extraction.context import SpanContext
from spanform.extraction.emitter import Emitter, Link

_SCOPE: Final = "livekit-agents"
_KINDS: Final = {"agent_turn": "agent", "start_agent_activity": "agent", "function_tool": "tool"}
_INPUT: Final = ("lk.input_text", "lk.user_transcript", "lk.chat_ctx", "lk.user_input", "lk.function_tool.arguments")


def _kind(context: SpanContext) -> str | None:
    return _KINDS.get(context.span.name) if context.scope == _SCOPE else None


EMITTER: Final = Emitter(
    "livekit",
    scopes=(_SCOPE,),
    keys=("lk.function_tool.*",),
    links=(Link(10, "lk.*", "value", _INPUT, ("lk.function_tool.output", "lk.response.text")),),
    other_content=("lk.instructions", "lk.response.function_calls"),
    kinds=((8, _kind),),
    facts={"tool_name": ("lk.function_tool.name",), "tool_call_id": ("lk.function_tool.id",)},
)
