"""The parts of one message: its content, and the sibling fields around it."""

from typing import Final

from spanform.dialects.core.blocks import BlockTable, read_blocks, read_call
from spanform.dialects.core.fields import Fields, dig, is_empty, string
from spanform.dialects.core.media import TOKEN_START, first_file
from spanform.dialects.core.parts import text_parts
from spanform.dialects.core.repeats import SeenCalls
from spanform.jsontext import Json, decode
from spanform.model import Data, Part, Reasoning, Text, ToolCall, ToolResult

_REASONING_FIELDS: Final = ("reasoning_content", "reasoning")
_SIBLINGS: Final = frozenset(
    {"thinking", "redacted_thinking", "thinking_blocks", *_REASONING_FIELDS}
    | {"tool_calls", "toolCalls", "function_call", "invalid_tool_calls"}
    | {"refusal", "audio", "additional_kwargs", "citations", "annotations"}
)


def read_content(content: Json, table: BlockTable) -> list[Part]:
    if isinstance(content, str):
        if content[:1].isalpha() and TOKEN_START not in content:
            return [Text(content)]
        if content.lstrip()[:1] == "[" and isinstance(blocks := decode(content), list):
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
        left = fields.left
    else:
        parts = read_content(fields.take("content"), table)
    if _SIBLINGS.isdisjoint(left):
        return parts
    # SDKs list every sibling that a message could have, and most messages use none of them, or only calls.
    used = [name for name in _SIBLINGS.intersection(left) if not is_empty(left[name])]
    if used == ["tool_calls"]:
        _add_calls(parts, _take_list(fields, "tool_calls"), table)
    elif used:
        return _with_siblings(parts, fields, table)
    return parts


def _with_siblings(parts: list[Part], fields: Fields, table: BlockTable) -> list[Part]:
    has_kwargs = isinstance(fields.left.get("additional_kwargs"), dict)
    kwargs = Fields({})
    if has_kwargs:
        kwargs.left.update(fields.take("additional_kwargs"))

    parts = _thoughts(parts, fields, kwargs, table) + parts
    for name in ("tool_calls", "toolCalls"):
        _add_calls(parts, _take_list(fields, name), table)
    if isinstance(call := fields.left.get("function_call"), dict) and call:
        _add_calls(parts, [{"type": "function_call", **fields.take("function_call")}], table)
    if refusal := fields.take_string("refusal"):
        parts += text_parts(refusal, refusal=True)
    if isinstance(audio := fields.left.get("audio"), dict) and audio:
        del fields.left["audio"]
        parts += first_file(
            Fields({"audio": audio}).open("audio"), {"data": "base64", "id": "reference"}, modality="audio"
        ) or [Data(audio)]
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


def _add_calls(parts: list[Part], carrier: list[Json], table: BlockTable) -> None:
    """A call that an earlier carrier of this message supplied is skipped; equal calls within one carrier are not."""
    if not carrier:
        return
    earlier = SeenCalls([part for part in parts if isinstance(part, ToolCall)]) if parts else None
    for item in carrier:
        for part in read_call(item, table):
            if earlier is None or not isinstance(part, ToolCall) or (known := earlier.find(part)) is None:
                parts.append(part)
            elif known.input == {}:  # a streamed block opens before its arguments arrive
                known.input, known.invalid = part.input, part.invalid


def _add_invalid_calls(parts: list[Part], carrier: list[Json]) -> None:
    earlier = SeenCalls(part for part in parts if isinstance(part, ToolCall))
    for item in carrier:
        if string(dig(item, "name")) is None:
            parts.append(Data(item))
            continue
        fields = Fields(item)
        id, name, arguments = fields.take_id("id"), fields.take("name"), fields.take("args")
        call = ToolCall(id, name, {} if arguments in (None, "") else arguments, string(item.get("type")))
        call.metadata = fields.remainder()
        if (known := earlier.find(call)) is None:
            parts.append(known := call)
        elif call.metadata:
            known.metadata = known.metadata or {}
            known.metadata.update(call.metadata)
        known.invalid = True


def _add_citations(parts: list[Part], fields: Fields) -> None:
    for name in ("citations", "annotations"):
        citations = fields.left.get(name)
        if isinstance(citations, list) and not is_empty(citations):
            text = next((part for part in parts if isinstance(part, Text)), None)
            if text is not None and "citations" not in (text.metadata or {}):
                text.metadata = (text.metadata or {}) | {"citations": fields.take(name)}
