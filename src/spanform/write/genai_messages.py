"""Messages and tool definitions as the OpenTelemetry GenAI conventions write them."""

from itertools import groupby

from spanform.jsontext import JsonObject
from spanform.model import (
    FINISH_WORDS,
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
            written[-1]["finish_reason"] = word = FINISH_WORDS[reason.type]
            if reason.raw != word:
                written[-1]["finish_reason_raw"] = reason.raw
        if message.metadata is not None:
            written[-1]["provider_metadata"] = message.metadata
    return written


def _split(message: Message) -> list[JsonObject]:
    """Each tool result gets a message of its own, since Phoenix keeps only the last of several."""
    pieces: list[JsonObject] = []
    for are_results, run in groupby(message.parts, lambda part: isinstance(part, ToolResult)):
        if are_results:
            pieces += [{"role": "tool", "parts": [_part(part)]} for part in run]
        else:
            pieces.append({"role": message.role, "parts": [_part(part) for part in run]})
    return pieces


def _part(part: Part) -> JsonObject:
    written: JsonObject
    if isinstance(part, Text):
        written = {"type": "text", "content": part.text}
        if part.refusal:
            written["refusal"] = True
    elif isinstance(part, ToolCall):
        written = {"type": "tool_call", "id": part.id, "name": part.name, "arguments": part.input}
        if part.tool_type is not None and part.tool_type != "tool_call":
            written["tool_type"] = part.tool_type
        if part.provider_executed is not None:
            written["provider_executed"] = part.provider_executed
        if part.invalid:
            written["invalid"] = True
    elif isinstance(part, ToolResult):
        written = {"type": "tool_call_response", "id": part.id, "response": part.output}
        with_optional(written, name=part.name, is_error=part.is_error)
    elif isinstance(part, Reasoning):
        written = _reasoning(part)
    elif isinstance(part, File):
        written = _file(part)
    elif isinstance(part, Data):
        written = with_optional({"type": "data", "value": part.value}, name=part.name)
    else:
        written = {"type": "custom", "kind": part.kind, "value": part.value}
    if part.metadata is not None:
        written["provider_metadata"] = part.metadata
    return written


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
