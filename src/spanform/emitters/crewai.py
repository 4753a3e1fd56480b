"""CrewAI's event listener under OpenInference, which writes whatever lies below some depth as a Python repr."""

from typing import Final

from spanform.dialects.core.fields import dig
from spanform.dialects.core.parts import tool_arguments
from spanform.dialects.core.python_text import python_value
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, Supplied
from spanform.emitters.core.places import Copy
from spanform.jsontext import Json
from spanform.model import ToolCall

_TOOLS: Final = "llm.tools"


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    for message in conversation.messages:
        for call in message.parts:
            if isinstance(call, ToolCall) and isinstance(name := python_value(call.name), str):
                call.name = name
                if call.invalid and isinstance(arguments := python_value(call.input), str):
                    call.input, is_readable = tool_arguments(arguments)
                    call.invalid = not is_readable


def _supply(context: SpanContext) -> Supplied | None:
    tools = context.json(_TOOLS)
    return Supplied({_TOOLS: [_with_schema_read(tool) for tool in tools]}) if isinstance(tools, list) else None


def _with_schema_read(tool: Json) -> Json:
    schema = dig(tool, "function", "parameters")
    if not isinstance(dig(schema, "properties"), dict):
        return tool
    read = {"properties": {name: python_value(each) or each for name, each in schema["properties"].items()}}
    required = schema.get("required")
    names = {"required": [python_value(name) or name for name in required]} if isinstance(required, list) else {}
    return tool | {"function": tool["function"] | {"parameters": schema | read | names}}


EMITTER: Final[Emitter] = Emitter(
    "crewai",
    scopes=("openinference.instrumentation.crewai*",),
    other_content=("crew_agents", "crew_tasks", "crew_inputs", "task_description", "task_expected_output"),
    supply=_supply,
    repair=_repair,
    loggers=("crewai",),
)
