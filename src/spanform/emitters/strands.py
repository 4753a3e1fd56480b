"""Strands Agents, which uses the conventions' message events on tool spans too."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place
from spanform.model import Side

_SCOPE: Final = "strands.telemetry.tracer"
_EVENTS: Final[dict[Side, tuple[str, str]]] = {
    "input": ("gen_ai.tool.message", "content"),
    "output": ("gen_ai.choice", "message"),
}


def _tool_events(context: SpanContext, side: Side) -> list[Copy]:
    name, field = _EVENTS[side]
    copies: list[Copy] = []
    for event in context.span.events if context.kind == "tool" else []:
        attributes = event.attributes
        if event.name == name and event.position is not None and field in attributes:
            says_more = not attributes.keys() <= {field, "role", "id"}
            copies.append(Copy(attributes[field], [], events=[event.position], keeps_events=says_more))
    return copies


def _first_chunk(context: SpanContext) -> float | None:
    """It writes whole milliseconds under a name that others use for seconds."""
    stated = context.get("gen_ai.server.time_to_first_token")
    return stated / 1000 if type(stated) is int and context.scope == _SCOPE else None


TOOL_EVENTS: Final = Place("tool events", "tool", find=_tool_events, in_events=True)

EMITTER: Final[Emitter] = Emitter(
    "strands",
    scopes=(_SCOPE,),
    events=("gen_ai.tool.message", "gen_ai.choice"),
    places=(TOOL_EVENTS,),
    other_content=("system_prompt", "gen_ai.agent.tools", "gen_ai.tool.json_schema"),
    facts={"first_chunk": (_first_chunk,)},
    framework_names=("strands-agents",),
    loggers=("strands",),
    agent_scopes=("strands.telemetry.tracer",),
)
