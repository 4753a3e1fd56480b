"""Flue."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place, copies_at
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


def _find(context: SpanContext, side: Side) -> list[Copy]:
    copies = copies_at(context, _KEYS[side])
    for copy in copies:
        copy.value = copy.content = context.json(copy.keys[0])
    return copies


def kind(context: SpanContext) -> str | None:
    if context.text("flue.tool.name") or context.text("flue.tool.call_id"):
        return "tool"
    return "agent" if context.text("flue.task.id") or context.text("flue.task.agent") else None


VALUES: Final = Place("flue.*", "value", _KEYS["input"], _KEYS["output"], _find)

EMITTER: Final[Emitter] = Emitter(
    "flue",
    keys=("flue.*",),
    places=(VALUES,),
    kinds=(kind,),
    facts={
        "agent_name": ("flue.task.agent",),
        "workflow_name": ("flue.workflow.name",),
        "tool_name": ("flue.tool.name",),
        "tool_call_id": ("flue.tool.call_id",),
    },
)
