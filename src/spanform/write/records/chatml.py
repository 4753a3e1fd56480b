"""The ChatML projection: a flat list of messages for display, with its tools numbered and counted."""

from collections.abc import Iterable, Sequence
from typing import Final

from spanform.jsontext import Json, JsonObject, decode
from spanform.model import NormalizedIO, Side, ToolDefinition, with_optional
from spanform.write.records.chatml_messages import flatten, is_json_only
from spanform.write.records.compact import compact_json

MARKDOWN_LIMIT: Final = 150_000


def to_chatml(io: NormalizedIO, *, markdown_limit: int = MARKDOWN_LIMIT) -> JsonObject:
    """The chat view of a normalized result, as plain data.

    `shouldRenderMarkdown` is false once the input, the output and the messages together have more than about
    `markdown_limit` characters. Nothing is cut off.
    """
    inputs = _side_messages(io, "input")
    messages = inputs + _side_messages(io, "output")
    tools = _distinct_tools(io.tool_definitions)
    if messages and tools:
        messages[0]["tools"] = tools
    calls_by_name, numbers_by_message = _number_calls(messages, len(inputs))
    most_called_first = sorted(tools, key=lambda tool: -len(calls_by_name.get(tool["name"], ())))
    shown = (decode(io.span.get("input")), decode(io.span.get("output")), messages)
    view = {
        "allMessages": messages,
        "inputMessageCount": len(inputs),
        "canDisplayAsChat": not all(map(is_json_only, messages)),
        "allTools": most_called_first,
        "toolNameToDefinitionNumber": {tool["name"]: number for number, tool in enumerate(most_called_first, 1)},
        "toolCallCounts": {name: len(calls) for name, calls in calls_by_name.items()},
        "toolCallsByName": calls_by_name,
        "messageToToolCallNumbers": numbers_by_message,
        "shouldRenderMarkdown": _fits(shown, markdown_limit),
    }
    return with_optional(view, additionalInput=io.additional_input or None)


def compact_form(io: NormalizedIO, side: Side) -> Json:
    """A side in short, for lists: its last message's content as compact JSON, or else its raw value."""
    messages = _side_messages(io, side)
    return compact_json(messages[-1]["content"]) if messages and "content" in messages[-1] else io.span.get(side)


def _side_messages(io: NormalizedIO, side: Side) -> list[JsonObject]:
    return [flat for message in io.messages if message.source == side for flat in flatten(message)]


def _distinct_tools(definitions: Iterable[ToolDefinition]) -> list[JsonObject]:
    tools: dict[str, JsonObject] = {}
    for tool in definitions:
        flat = with_optional({"name": tool.name}, description=tool.description, parameters=tool.input_schema)
        tools.setdefault(tool.name, flat)
    return list(tools.values())


def _number_calls(
    messages: Sequence[JsonObject], first_output: int
) -> tuple[dict[str, list[JsonObject]], dict[str, list[int]]]:
    """The output's valid calls by tool name, and their numbers by message position (a string, as JSON keys are)."""
    by_name: dict[str, list[JsonObject]] = {}
    by_message: dict[str, list[int]] = {}
    valid_calls = (
        (position, call)
        for position in range(first_output, len(messages))
        for call in messages[position].get("tool_calls", ())
        if not call.get("invalid")
    )
    for number, (position, call) in enumerate(valid_calls, 1):
        numbered = {"id": call["id"], "name": call["name"], "arguments": call["arguments"], "invocationNumber": number}
        by_name.setdefault(call["name"], []).append(numbered)
        by_message.setdefault(str(position), []).append(number)
    return by_name, by_message


def _fits(values: Iterable[Json], limit: int) -> bool:
    """Whether the values' JSON text would have at most about `limit` characters, without writing it."""
    pending = list(values)
    size = 0
    while pending and size <= limit:
        value = pending.pop()
        if isinstance(value, str):
            size += len(value)
        elif isinstance(value, list):
            size += 2 + len(value)
            pending += value
        elif isinstance(value, dict):
            size += 2 + sum(len(str(key)) + 3 for key in value)
            pending += value.values()
        else:
            size += len(compact_json(value))
    return size <= limit
