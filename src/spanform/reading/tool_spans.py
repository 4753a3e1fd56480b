"""The arguments and result of a tool span: the tool's own values, without the framework's envelope."""

from dataclasses import dataclass

from spanform.dialects.core.fields import Fields, dig, string
from spanform.dialects.core.parts import tool_arguments, tool_output
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Found, ToolValue
from spanform.jsontext import Json, decode
from spanform.model import Side, Text, ToolCall, ToolResult
from spanform.reading.chain import content_of, read_copy
from spanform.reading.registry import Profile


@dataclass(slots=True)
class ToolSide:
    winner: Found
    tool: ToolValue
    absorbed: list[Found]


def read_tool_side(context: SpanContext, profile: Profile, candidates: list[Found], side: Side) -> ToolSide | None:
    result: ToolSide | None = None
    for found in candidates:
        tool = _read(context, profile, found, side)
        if tool is None:
            continue
        if result is None:
            result = ToolSide(found, tool, [found])
        elif _agree(result.tool, tool):
            result.absorbed.append(found)
            result.tool.call_id = result.tool.call_id or tool.call_id
            result.tool.extra = tool.extra | result.tool.extra
    return result


def _agree(known: ToolValue, copy: ToolValue) -> bool:
    return copy.value == known.value and all(known.extra.get(name, own) == own for name, own in copy.extra.items())


def _read(context: SpanContext, profile: Profile, found: Found, side: Side) -> ToolValue | None:
    if found.holds == "instructions":
        return None
    if found.holds == "messages":
        return _from_message(context, profile, found, side)
    content = content_of(context, found)
    for emitter in profile.emitters:
        if emitter.unwrap_tool and (tool := emitter.unwrap_tool(context, side, content)) is not None:
            return tool
    if side == "input":
        return ToolValue(tool_arguments(content)[0] if content is found.value else content)
    if content is None or (isinstance(content, str) and content is not found.value):
        return ToolValue(content)  # the one layer of encoding is off already
    return _langchain_result(content) or ToolValue(tool_output(content)[0])


def _from_message(context: SpanContext, profile: Profile, found: Found, side: Side) -> ToolValue | None:
    conversation = read_copy(context, profile, found, side).conversation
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


def _langchain_result(value: Json) -> ToolValue | None:
    """Under every instrumentation, a LangChain tool's result is a ToolMessage, in one of four spellings."""
    outer = Fields(value if isinstance(dig(value, "output"), dict) else {})
    message = outer.take("output") or value
    if dig(message, "lc") is not None:
        message = message.get("kwargs")
    elif dig(message, "type") == "tool" and "data" in message:
        message = message["data"]
    if not isinstance(message, dict) or "content" not in message or not string(message.get("tool_call_id")):
        return None
    fields = Fields(message)
    result = ToolValue(tool_output(fields.take("content"))[0], fields.take("tool_call_id"))
    result.extra = (outer.remainder() or {}) | (fields.remainder() or {})
    return result
