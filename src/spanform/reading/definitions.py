"""The tools that a model was offered, from wherever on the span they lie."""

from spanform import names
from spanform.dialects.core.definitions import TOOL_ATTRIBUTES, Toolbox
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.keys import Keys
from spanform.emitters.core.places import Copy
from spanform.model import ToolDefinition
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile


def read_definitions(
    context: SpanContext, profile: Profile, in_content: list[Toolbox], notes: Notes
) -> list[ToolDefinition]:
    tools = Toolbox()
    for toolbox in in_content:
        for definition in toolbox.definitions():
            tools.merge(definition)
    if carriers := context.keys.derive(_carrier_keys):
        notes.consume("tool definitions", tools.add_attributes({key: context.attributes[key] for key in carriers}))
    for source in profile.tool_carriers:
        if not isinstance(source, str):
            carrier = source(context)
            if not isinstance(carrier, Copy):
                tools.add(carrier)
            elif tools.add(carrier.content):
                notes.consume("tool definitions", carrier.keys)
        elif tools.add(context.get(source)):
            notes.consume("tool definitions", [source])
    for event in context.span.events + context.span.logs:
        if (carrier := event.attributes.get(names.TOOL_DEFINITIONS)) is not None and not tools.add(carrier):
            notes.warn("tools.unreadable")
            notes.keep((), () if event.position is None else [event.position])
    return tools.definitions()


def _carrier_keys(keys: Keys, _: str) -> list[str]:
    return [key for key in keys.names if key.startswith(TOOL_ATTRIBUTES)]
