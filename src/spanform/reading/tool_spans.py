"""The arguments and result of a tool span: the tool's own values, without the framework's envelope."""

from dataclasses import dataclass

from spanform.dialects import langchain
from spanform.dialects.core.loose import revived
from spanform.dialects.core.parts import is_bulk_data, tool_arguments, tool_output
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import ToolValue
from spanform.emitters.core.places import Copy
from spanform.jsontext import Json, decode, with_digits
from spanform.model import Side, Text, ToolCall, ToolResult
from spanform.reading.chain import content_of, read_copy
from spanform.reading.registry import Profile


@dataclass(slots=True)
class MergedValues:
    """The winning copy, filled in from those that agree with it."""

    winner: Copy
    tool: ToolValue
    absorbed: list[Copy]


def read_tool_value(context: SpanContext, profile: Profile, copies: list[Copy], side: Side) -> MergedValues | None:
    result: MergedValues | None = None
    for copy in copies:
        tool = _read(context, profile, copy, side)
        if tool is None:
            continue
        if result is None:
            result = MergedValues(copy, tool, [copy])
        elif _agree(result.tool, tool):
            result.absorbed.append(copy)
            result.tool.call_id = result.tool.call_id or tool.call_id
            result.tool.extra = tool.extra | result.tool.extra
    return result


def _agree(known: ToolValue, other: ToolValue) -> bool:
    return other.value == known.value and all(known.extra.get(name, own) == own for name, own in other.extra.items())


def _read(context: SpanContext, profile: Profile, copy: Copy, side: Side) -> ToolValue | None:
    if copy.kind == "instructions":
        return None
    if copy.kind == "messages":
        return _from_message(context, profile, copy, side)
    if is_bulk_data(copy.value):
        copy.content = copy.value
        return ToolValue(copy.value)
    content = content_of(context, copy)
    if isinstance(copy.value, str) and isinstance(content, (dict, list)):
        content = with_digits(content, copy.value)
    for emitter in profile.emitters:
        if emitter.unwrap_tool and (tool := emitter.unwrap_tool(context, side, content)) is not None:
            return tool
    if side == "input":
        arguments = tool_arguments(content)[0] if content is copy.value else content
        return _without_envelope(inner if isinstance(inner := revived(arguments), dict) else arguments)
    if content is None or (isinstance(content, str) and content is not copy.value):
        return ToolValue(content)  # the one layer of encoding is off already
    wrapped = langchain.tool_message(content) or langchain.tool_message(revived(content))
    return ToolValue(*wrapped) if wrapped else ToolValue(tool_output(content)[0])


def _without_envelope(arguments: Json) -> ToolValue:
    """A decorator records what the function was called with. A tool may have an `args` of its own, but no `kwargs`."""
    if not isinstance(arguments, dict):
        return ToolValue(arguments)
    if started := langchain.tool_start(arguments):
        return ToolValue(started[0], None, started[1])
    if arguments.keys() == {"input", "options"} and isinstance(arguments["input"], dict) and not arguments["options"]:
        return ToolValue(arguments["input"])
    if arguments.keys() == {"type", "value"} and arguments["type"] == "json" and isinstance(arguments["value"], dict):
        return ToolValue(arguments["value"])
    positional, named = arguments.get("args") or [], arguments.get("kwargs")
    others = {name: value for name, value in arguments.items() if value and name not in ("args", "kwargs")}
    if not isinstance(named, dict) or not isinstance(positional, list) or (others and "args" not in arguments):
        return ToolValue(arguments)
    if named and positional:
        return ToolValue(arguments)
    is_one_object = len(positional) == 1 and isinstance(positional[0], dict)
    return ToolValue(positional[0] if is_one_object else positional or named, None, others)


def _from_message(context: SpanContext, profile: Profile, copy: Copy, side: Side) -> ToolValue | None:
    conversation = read_copy(context, profile, copy, side).conversation
    parts = [part for message in conversation.messages for part in message.parts]
    if len(parts) != 1 or conversation.lossy:
        return None
    part = parts[0]
    extra = (conversation.messages[0].metadata or {}) | (part.metadata or {}) | conversation.rest
    if isinstance(part, ToolCall):
        return ToolValue(part.input, part.id, extra)
    if isinstance(part, ToolResult):
        return ToolValue(part.output, part.id, extra | ({"is_error": True} if part.is_error else {}))
    return ToolValue(decode(part.text), None, extra) if isinstance(part, Text) else None
