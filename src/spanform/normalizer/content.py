"""The parts of one message: its content, and the sibling fields around it."""

from typing import Final

from spanform.jsontext import Json, decode, dumps
from spanform.model import Data, Part, Reasoning, Text, ToolCall, ToolResult
from spanform.normalizer.blocks import BlockTable, read_blocks, read_call
from spanform.normalizer.fields import Fields, is_empty
from spanform.normalizer.media import first_file
from spanform.normalizer.parts import call_id, text_parts

_REASONING_FIELDS: Final = ("reasoning_content", "reasoning")
_SIBLINGS: Final = frozenset(
    {"thinking", "redacted_thinking", "thinking_blocks", *_REASONING_FIELDS}
    | {"tool_calls", "toolCalls", "function_call", "invalid_tool_calls"}
    | {"refusal", "audio", "additional_kwargs", "citations", "annotations"}
)


def read_content(content: Json, table: BlockTable) -> list[Part]:
    if isinstance(content, str):
        if content.startswith("[") and isinstance(blocks := decode(content), list):
            parts = read_blocks(blocks, table)
            if parts and all(isinstance(part, (ToolCall, ToolResult)) for part in parts):
                return parts
        return text_parts(content)
    return read_blocks(content if isinstance(content, list) else [content], table)


def read_parts(fields: Fields, table: BlockTable) -> list[Part]:
    left = fields.left
    if isinstance(left.get("parts"), list) and (left["parts"] or left.get("content") is None):
        parts = read_blocks(fields.take("parts"), table)
    elif isinstance(left.get("content"), dict) and isinstance(left["content"].get("parts"), list):
        parts = read_blocks(fields.open("content").take("parts"), table)
    else:
        parts = read_content(fields.take("content"), table)
    return parts if _SIBLINGS.isdisjoint(left) else _with_siblings(parts, fields, table)


def _with_siblings(parts: list[Part], fields: Fields, table: BlockTable) -> list[Part]:
    has_kwargs = isinstance(fields.left.get("additional_kwargs"), dict)
    kwargs = Fields({})
    if has_kwargs:
        kwargs.left.update(fields.take("additional_kwargs"))

    parts = _thoughts(parts, fields, kwargs, table) + parts
    for name in ("tool_calls", "toolCalls"):
        _add_calls(parts, _take_list(fields, name), table)
    if isinstance(fields.left.get("function_call"), dict):
        _add_calls(parts, [{"type": "function_call", **fields.take("function_call")}], table)
    if refusal := fields.take_string("refusal"):
        parts += text_parts(refusal, refusal=True)
    if isinstance(fields.left.get("audio"), dict):
        audio = fields.take("audio")
        parts += first_file(Fields(audio), {"data": "base64", "id": "reference"}, modality="audio") or [Data(audio)]
    _add_calls(parts, _take_list(kwargs, "tool_calls"), table)
    if invalid := _take_list(fields, "invalid_tool_calls"):
        _add_invalid_calls(parts, invalid)
    _add_citations(parts, fields)

    if has_kwargs:
        fields.left["additional_kwargs"] = kwargs.remainder()
    return parts


def _take_list(fields: Fields, name: str) -> list[Json]:
    value = decode(fields.left.get(name))
    if not isinstance(value, list):
        return []
    del fields.left[name]
    return value


def _thoughts(parts: list[Part], fields: Fields, kwargs: Fields, table: BlockTable) -> list[Part]:
    blocks = _take_list(fields, "thinking") if isinstance(fields.left.get("thinking"), list) else []
    blocks = blocks + (_take_list(fields, "redacted_thinking") or _take_list(fields, "thinking_blocks"))
    thoughts: list[Part] = [
        Reasoning("text", part.text, None, part.metadata) if isinstance(part, Text) else part
        for part in read_blocks(blocks, table)
    ]
    for holder in (fields, kwargs):
        for name in _REASONING_FIELDS:
            if isinstance(text := holder.left.get(name), str):
                known = [part.value for part in thoughts + parts if isinstance(part, Reasoning)]
                if text and not known:
                    thoughts.append(Reasoning("text", text))
                if not text or not known or text in known:
                    del holder.left[name]
    return thoughts


def call_identity(call: ToolCall) -> str | bytes:
    """What makes two calls the same. Some Gemini adapters use the tool's name as the id, which says nothing."""
    return call.id if call.id and call.id != call.name else dumps([call.name, call.input])


def _add_calls(parts: list[Part], carrier: list[Json], table: BlockTable) -> None:
    """A call that an earlier carrier of this message supplied is skipped; equal calls within one carrier are not."""
    if not carrier:
        return
    earlier = {call_identity(part) for part in parts if isinstance(part, ToolCall)}
    for item in carrier:
        for part in read_call(item, table):
            if not (earlier and isinstance(part, ToolCall) and call_identity(part) in earlier):
                parts.append(part)


def _add_invalid_calls(parts: list[Part], carrier: list[Json]) -> None:
    earlier = {part.id: part for part in parts if isinstance(part, ToolCall) and part.id}
    for item in carrier:
        if not isinstance(item, dict) or not isinstance(item.get("name"), str):
            parts.append(Data(item))
            continue
        fields = Fields(item)
        id, name, arguments = call_id(fields.take("id")), fields.take("name"), fields.take("args")
        call = earlier.get(id or "")
        if call is None:
            call = ToolCall(id, name, arguments, item.get("type") if isinstance(item.get("type"), str) else None)
            parts.append(call)
        call.invalid = True
        call.metadata = (call.metadata or {}) | (fields.remainder() or {}) or None


def _add_citations(parts: list[Part], fields: Fields) -> None:
    for name in ("citations", "annotations"):
        citations = fields.left.get(name)
        if isinstance(citations, list) and not is_empty(citations):
            text = next((part for part in parts if isinstance(part, Text)), None)
            if text is not None and "citations" not in (text.metadata or {}):
                text.metadata = (text.metadata or {}) | {"citations": fields.take(name)}
