"""Tool definitions and calls in the format of Langfuse's ClickHouse columns, byte for byte."""

from collections.abc import Iterator

from spanform.jsontext import JsonObject
from spanform.model import NormalizedIO, ToolCall
from spanform.write.records.compact import arguments_json, compact_json


def output_calls(io: NormalizedIO) -> Iterator[tuple[int, ToolCall]]:
    """The calls that the model made, each with its position among the calls of its message."""
    for message in io.messages:
        if message.source == "output":
            yield from enumerate(part for part in message.parts if isinstance(part, ToolCall))


def to_tool_columns(io: NormalizedIO) -> JsonObject:
    """`tool_definitions`, `tool_calls` and `tool_call_names`. Invalid calls and those of the history are left out."""
    calls = [(index, call) for index, call in output_calls(io) if not call.invalid]
    return {
        "tool_definitions": {
            tool.name: compact_json(
                {
                    "description": tool.description or "",
                    "parameters": "" if tool.input_schema is None else compact_json(tool.input_schema),
                }
            )
            for tool in io.tool_definitions
        },
        "tool_calls": [
            compact_json(
                {"id": call.id or "", "arguments": arguments_json(call), "type": call.tool_type or "", "index": index}
            )
            for index, call in calls
        ],
        "tool_call_names": [call.name for _, call in calls],
    }
