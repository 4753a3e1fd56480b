"""OpenTelemetry GenAI messages, as Microsoft Agent Framework and spanform itself also write them."""

from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import Fields, call_id, dig, string, without
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import by_provider, reasoning, tool_call, tool_result, with_remainder
from spanform.jsontext import Json, JsonObject
from spanform.model import Custom, Data, File, Part, Reasoning, ToolCall, ToolResult


def _open_details(fields: Fields, holder: str, tool_name: Json, name: str) -> None:
    """The conventions want an object with a `type` there, so the tool's own value is put inside one."""
    details = fields.left.get(holder)
    if isinstance(details, dict) and details.keys() == {"type", name} and details["type"] == tool_name:
        fields.left[holder] = details[name]


def _call(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    on_server = block["type"] == "server_tool_call"
    _open_details(fields, "server_tool_call", block.get("name"), "input")
    invalid = fields.take_flag("invalid")
    parts = tool_call(
        fields.take_id("toolCallId", "call_id", "id"),
        fields.take("toolName", "name"),
        fields.take("server_tool_call", "input", "arguments", "args"),
        fields,
        fields.take_string("tool_type") or block["type"],
        on_server or fields.take_flag("provider_executed"),
    )
    if parts and isinstance(parts[0], ToolCall):
        parts[0].invalid = bool(invalid)
    return parts


def _result(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    _open_details(fields, "server_tool_call_response", block.get("name") or "tool_result", "content")
    parts = tool_result(
        fields.take_id("toolCallId", "tool_use_id", "call_id", "id"),
        fields.take("server_tool_call_response", "output", "response", "result", "content"),
        fields,
        fields.take_string("toolName", "tool_name", "name"),
        fields.take_flag("is_error", "isError"),
    )
    result = parts[0]
    if isinstance(result, ToolResult) and dig(result.output, "type") == "function_result" and "result" in result.output:
        envelope = Fields(result.output)  # Agent Framework
        result.output = envelope.take("result")
        if call_id(envelope.left.get("call_id")) == result.id or result.id is None:
            result.id = envelope.take_id("call_id")
        with_remainder(parts, envelope)
    return parts


def _media(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    media_type, modality = fields.take_string("mime_type"), fields.take_string("modality")
    if modality == "document":  # no family of media types
        modality = None
    in_reasoning = fields.take_flag("reasoning")
    parts = first_file(fields, {"content": "base64", "uri": "url", "file_id": "reference"}, media_type, modality)
    if in_reasoning and parts and isinstance(parts[0], File):
        parts[0].reasoning = True
    return parts


def _reasoning_payload(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    kind = block.get("kind")
    payload = block.get("value" if kind == "data" else "data")
    is_ours = payload is not None if kind == "data" else kind in ("redacted", "encrypted") and string(payload)
    if not is_ours or block.get("content"):
        return reasoning(fields.take("content", "text"), fields)
    fields.left = without(fields.left, "kind", "content", "value" if kind == "data" else "data")
    return [Reasoning(block["kind"], payload, None, fields.remainder())]


def _is_ours(block: JsonObject, label: str) -> bool:
    """Whether a `data` or `custom` block has just the fields that we write."""
    return "value" in block and block.keys() <= {"type", "value", label, "provider_metadata"}


def _data(block: JsonObject) -> list[Part] | None:
    if not _is_ours(block, "name"):
        return None
    fields = Fields(block)
    return [Data(fields.take("value"), fields.take_string("name"), fields.remainder())]


def _custom(block: JsonObject) -> list[Part] | None:
    if not _is_ours(block, "kind") or not isinstance(block.get("kind"), str):
        return None
    fields = Fields(block)
    return [Custom(fields.take("kind"), fields.take("value"), fields.remainder())]


def _attribute_tools(attributes: JsonObject) -> Iterator[tuple[Json, list[str]]]:
    if "gen_ai.tool.definitions" in attributes:
        yield attributes["gen_ai.tool.definitions"], ["gen_ai.tool.definitions"]


DIALECT: Final[Dialect] = Dialect(
    "otel",
    typed_blocks={
        "tool_call": _call,
        "server_tool_call": _call,
        "tool_call_response": _result,
        "server_tool_call_response": by_provider(_result),
        "blob": _media,
        "uri": _media,
        "file": _media,
        "reasoning": _reasoning_payload,
        "data": _data,
        "custom": _custom,
    },
    attribute_tools=_attribute_tools,
    tool_attributes=("gen_ai.tool.definitions",),
)
