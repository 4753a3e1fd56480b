"""Messages and tool definitions as the OpenTelemetry GenAI conventions write them."""

from itertools import groupby

from spanform.dialects.core.fields import dig, string
from spanform.jsontext import JsonObject
from spanform.model import (
    Custom,
    Data,
    File,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
    with_optional,
)


def to_genai_messages(messages: list[Message]) -> list[JsonObject]:
    written: list[JsonObject] = []
    for message in messages:
        first = len(written)
        if len(message.parts) == 1 and (message.role == "tool" or not isinstance(message.parts[0], ToolResult)):
            written.append({"role": message.role, "parts": [_part(message.parts[0])]})
        else:
            written += _split(message)
        if message.source == "output":
            for piece in written[first:]:
                piece["finish_reason"] = "unknown"  # Phoenix discards all output if one message lacks the field
        if message.sender_name is not None:
            for piece in written[first:]:
                piece["name"] = message.sender_name
        if message.id is not None:
            written[first]["id"] = message.id
        if (reason := message.finish_reason) is not None:
            written[-1]["finish_reason"] = word = reason.word
            if reason.raw != word:
                written[-1]["finish_reason_raw"] = reason.raw
        if message.metadata is not None:
            written[-1]["provider_metadata"] = message.metadata
    return written


def _split(message: Message) -> list[JsonObject]:
    """Each result of the application's tools gets a message of its own, since Phoenix keeps only the last."""
    pieces: list[JsonObject] = []
    for are_results, run in groupby(
        message.parts, lambda part: type(part) is ToolResult and not part.provider_executed
    ):
        if are_results:
            pieces += [{"role": "tool", "parts": [_part(part)]} for part in run]
        else:
            pieces.append({"role": message.role, "parts": [_part(part) for part in run]})
    return pieces or [{"role": message.role, "parts": []}]


def _part(part: Part) -> JsonObject:
    written: JsonObject
    if isinstance(part, Text):
        written = {"type": "text", "content": part.text}
        if part.refusal:
            written["refusal"] = True
    elif isinstance(part, ToolCall):
        written = _call(part)
    elif isinstance(part, ToolResult):
        written = _result(part)
    elif isinstance(part, Reasoning):
        written = _reasoning(part)
    elif isinstance(part, File):
        written = _file(part)
    elif isinstance(part, Data):
        written = with_optional({"type": "data", "value": part.value}, name=part.name)
    else:
        written = _custom(part)
    if part.metadata is not None:
        written["provider_metadata"] = part.metadata
    return written


def _call(call: ToolCall) -> JsonObject:
    written: JsonObject
    if call.provider_executed:
        stated = string(dig(call.input, "type"))
        is_standard = stated == call.name or (stated and call.tool_type == "server_tool_call")
        details = call.input if is_standard else {"type": call.name, "input": call.input}
        written = {"type": "server_tool_call", "id": call.id, "name": call.name, "server_tool_call": details}
    else:
        written = {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.input}
    if call.tool_type is not None and call.tool_type != written["type"]:
        written["tool_type"] = call.tool_type
    if call.provider_executed is False:
        written["provider_executed"] = False
    if call.invalid:
        written["invalid"] = True
    return written


def _result(result: ToolResult) -> JsonObject:
    if result.provider_executed:
        is_standard = string(dig(result.output, "type"))
        details = result.output if is_standard else {"type": result.name or "tool_result", "content": result.output}
        written = {"type": "server_tool_call_response", "id": result.id, "server_tool_call_response": details}
    else:
        written = {"type": "tool_call_response", "id": result.id, "response": result.output}
    if result.name is not None:
        written["name"] = result.name
    if result.is_error is not None:
        written["is_error"] = result.is_error
    return written


def _custom(part: Custom) -> JsonObject:
    if part.kind == "compaction" and isinstance(part.value, dict):  # the conventions and the providers agree on it
        return part.value | {"type": part.kind}
    return {"type": "custom", "kind": part.kind, "value": part.value}


def _reasoning(part: Reasoning) -> JsonObject:
    if part.kind == "text":
        return with_optional({"type": "reasoning", "content": part.value}, signature=part.signature)
    return {
        "type": "reasoning",
        "content": "",
        "kind": part.kind,
        "value" if part.kind == "data" else "data": part.value,
    }


def _file(file: File) -> JsonObject:
    family, _, subtype = (file.media_type or "").partition("/")
    modality = family if family in ("image", "audio", "video") or subtype == "*" else "document"
    header, _, payload = file.content.partition(",") if file.content.startswith("data:") else ("", "", "")
    if file.kind == "reference":
        written = {"type": "file", "modality": modality, "file_id": file.content}
    elif file.kind == "base64" or header.endswith(";base64"):
        written = {"type": "blob", "modality": modality, "content": payload or file.content}
    else:
        written = {"type": "uri", "modality": modality, "uri": file.content}
    mime_type = None if subtype == "*" else file.media_type
    return with_optional(written, mime_type=mime_type, filename=file.filename, reasoning=file.reasoning or None)


def to_genai_definitions(definitions: list[ToolDefinition]) -> list[JsonObject]:
    return [
        with_optional(
            {"type": definition.type or "function", "name": definition.name},
            description=definition.description,
            parameters=definition.input_schema,
            provider_metadata=definition.metadata,
        )
        for definition in definitions
    ]
