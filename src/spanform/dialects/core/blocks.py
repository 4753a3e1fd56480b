"""From a content block to its parts."""

from typing import Final

from spanform.dialects import DIALECTS, GENERIC
from spanform.dialects.core.dialect import BlockReader, Dialect
from spanform.dialects.core.fields import Fields, first, string
from spanform.dialects.core.media import TOKEN_START
from spanform.dialects.core.parts import text_parts, tool_call, tool_result
from spanform.jsontext import Json, JsonObject
from spanform.model import Custom, Data, Part, Text, ToolCall

BlockTable = dict[str, list[BlockReader]]


def _table(preferred: Dialect) -> BlockTable:
    table: BlockTable = {}
    for dialect in sorted(DIALECTS, key=lambda other: (other is not GENERIC, other is not preferred)):
        for kind, reader in dialect.typed_blocks.items():
            table.setdefault(kind, []).append(reader)
    return table


# `image` and `file` mean several things, so the dialect that claimed a side is asked first.
BLOCK_TABLES: Final = {dialect.name: _table(dialect) for dialect in DIALECTS}
_TYPED: Final = BLOCK_TABLES[GENERIC.name]
_SUFFIXED: Final = [entry for dialect in DIALECTS for entry in dialect.type_suffixes.items()]
_KEYED: Final = {key: reader for dialect in DIALECTS for key, reader in dialect.keyed_blocks.items()}
_ARGUMENT_FIELDS: Final = ("arguments", "input", "args", "tool_kwargs", "tool_arguments", "toolInput")


def is_block_type(kind: Json) -> bool:
    return isinstance(kind, str) and (kind in _TYPED or any(kind.endswith(suffix) for suffix, _ in _SUFFIXED))


def known_block(block: JsonObject, table: BlockTable = _TYPED) -> list[Part] | None:
    """The block's parts, or None if no dialect knows it."""
    kind = block.get("type")
    if isinstance(kind, str):
        for reader in table.get(kind) or [reader for suffix, reader in _SUFFIXED if kind.endswith(suffix)]:
            if (parts := reader(block)) is not None:
                return parts
    else:
        for key in block if len(block) == 1 else _KEYED:
            if block.get(key) is not None and key in _KEYED and (parts := _KEYED[key](block)) is not None:
                return parts
    if _looks_like_call(block):
        return _loose_call(block)
    return _loose_result(block) if kind is None and "call_id" in block and "content" in block else None


def read_blocks(blocks: list[Json], table: BlockTable) -> list[Part]:
    parts: list[Part] = []
    for block in blocks:
        if isinstance(block, dict):
            if len(block) == 2 and block.get("type") == "text":  # by far the most common
                text = block["text"] if "text" in block else block.get("content")
                if type(text) is str and text and TOKEN_START not in text:
                    parts.append(Text(text))
                    continue
            known = known_block(block, table)
            parts += [_unmapped(block)] if known is None else known
        elif isinstance(block, str):
            parts += text_parts(block)
        elif block is not None:
            parts.append(Data(block))
    return parts


def read_call(item: Json, table: BlockTable) -> list[Part]:
    """An entry of a list of calls, where a name is evidence enough."""
    if not isinstance(item, dict):
        return read_blocks([item], table)
    known = known_block(item, table)
    if known and isinstance(known[0], ToolCall):
        return known
    return _loose_call(item) or known or [_unmapped(item)]


def _unmapped(block: JsonObject) -> Part:
    kind = block.get("type")
    return Custom(kind, block) if isinstance(kind, str) else Data(block)


def _looks_like_call(block: JsonObject) -> bool:
    function = block.get("function")
    if isinstance(function, dict) and "name" in function and "arguments" in function:
        return True
    if "toolName" in block or "tool_name" in block:
        return not block.keys().isdisjoint(_ARGUMENT_FIELDS)
    if "name" not in block or "arguments" not in block:
        return False
    return first(block, "call_id", "id", "index") is not None or "call" in (string(block.get("type")) or "")


def _loose_call(block: JsonObject) -> list[Part] | None:
    wrapped = isinstance(block.get("function"), dict)
    fields = Fields(block).open("function")
    return tool_call(
        fields.take_id("toolCallId", "call_id", "tool_call_id", "tool_id", "id"),
        fields.take("toolName", "tool_name", "name"),
        fields.take(*_ARGUMENT_FIELDS),
        fields,
        string(block.get("type")) or ("function" if wrapped else None),
    )


def _loose_result(block: JsonObject) -> list[Part]:
    fields = Fields(block)
    id, name, failed = fields.take_id("call_id"), fields.take_string("name"), fields.take_flag("is_error")
    return tool_result(id, fields.take("content"), fields, name, failed or None)
