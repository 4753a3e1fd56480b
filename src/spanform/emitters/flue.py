"""Flue."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, Found, Link, found_at
from spanform.model import Side

_KEYS: Final[dict[Side, tuple[str, ...]]] = {
    "input": ("flue.turn.input", "flue.tool.arguments", "flue.task.prompt", "flue.workflow.payload"),
    "output": (
        "flue.turn.output",
        "flue.tool.result",
        "flue.task.result",
        "flue.operation.result",
        "flue.workflow.result",
    ),
}


def _find(context: SpanContext, side: Side) -> list[Found]:
    found = found_at(context, _KEYS[side])
    for copy in found:
        copy.value = copy.content = context.json(copy.keys[0])
    return found


def _kind(context: SpanContext) -> str | None:
    if context.text("flue.tool.name") or context.text("flue.tool.call_id"):
        return "tool"
    return "agent" if context.text("flue.task.id") or context.text("flue.task.agent") else None


EMITTER: Final[Emitter] = Emitter(
    "flue",
    keys=("flue.*",),
    links=(Link(4, "flue.*", "value", _KEYS["input"], _KEYS["output"], _find),),
    kinds=((7, _kind),),
    facts={
        "agent_name": ("flue.task.agent",),
        "tool_name": ("flue.tool.name",),
        "tool_call_id": ("flue.tool.call_id",),
    },
)
