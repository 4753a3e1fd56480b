"""Strands Agents, which uses the conventions' message events on tool spans too."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, Found, Link
from spanform.model import Side

_EVENTS: Final[dict[Side, tuple[str, str]]] = {
    "input": ("gen_ai.tool.message", "content"),
    "output": ("gen_ai.choice", "message"),
}


def _tool_events(context: SpanContext, side: Side) -> list[Found]:
    name, field = _EVENTS[side]
    found: list[Found] = []
    for event in context.span.events if context.kind == "tool" else []:
        attributes = event.attributes
        if event.name == name and event.position is not None and field in attributes:
            found.append(Found(attributes[field], [], events=[event.position]))
            if not attributes.keys() <= {field, "role", "id"}:
                context.kept_events.append(event.position)
    return found


EMITTER: Final[Emitter] = Emitter(
    "strands",
    scopes=("strands.telemetry.tracer",),
    events=("gen_ai.tool.message", "gen_ai.choice"),
    links=(Link(4.5, "tool events", "tool", find=_tool_events, in_events=True),),
    other_content=("system_prompt", "gen_ai.agent.tools", "gen_ai.tool.json_schema"),
)
