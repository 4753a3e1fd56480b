"""The record that an evaluator is given."""

from collections.abc import Mapping
from typing import Final

from spanform.jsontext import Json, JsonObject
from spanform.model import NormalizedIO, with_optional
from spanform.write.records.tool_columns import output_calls

_COLUMNS: Final = ("tool_definitions", "tool_calls", "tool_call_names", "tool_call_count")


def to_eval_record(io: NormalizedIO, observation: Mapping[str, Json]) -> JsonObject:
    """The observation, any flat record about the span, with normalized messages and tools in place of its own."""
    return {name: value for name, value in observation.items() if name not in _COLUMNS} | {
        "input": [message.to_dict() for message in io.messages if message.source == "input"],
        "output": [message.to_dict() for message in io.messages if message.source == "output"],
        "toolCalls": [
            with_optional(
                {
                    "id": call.id or "",
                    "name": call.name,
                    "arguments": {} if call.input is None else call.input,
                    "type": call.tool_type or "",
                    "index": index,
                },
                invalid=call.invalid or None,
            )
            for index, call in output_calls(io)
        ],
        "toolDefinitions": [definition.to_dict() for definition in io.tool_definitions],
    }
