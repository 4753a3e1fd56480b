"""The rules that every dialect's text, reasoning, calls and results share."""

from typing import Final

from spanform.dialects.core.dialect import BlockReader
from spanform.dialects.core.fields import Fields, is_empty, merged
from spanform.dialects.core.media import TOKEN_START, split_tokens
from spanform.dialects.core.python_text import python_dict
from spanform.jsontext import Json, JsonObject, decode, loads, with_digits
from spanform.model import Part, Reasoning, Text, ToolCall, ToolResult

TEXT_TYPES: Final = ("text", "input_text", "output_text")
_MAX_PARSED: Final = 8_000_000  # characters
_MAX_QUOTES_OF_ENVELOPE: Final = 1000
_RESULT_WRAPPERS: Final = ("text", "json", "content", "error-text", "error-json", "execution-denied")


def text_parts(text: str, refusal: bool = False, metadata: JsonObject | None = None) -> list[Part]:
    if TOKEN_START in text:
        return split_tokens(text, refusal, metadata)
    return [Text(text, refusal, metadata)] if text else []


def cited_text(text: str, fields: Fields, refusal: bool = False) -> list[Part]:
    if isinstance(fields.left.get("annotations"), list) and is_empty(fields.left.get("citations")):
        fields.left["citations"] = fields.take("annotations")
    return text_parts(text, refusal, fields.remainder())


def reasoning(value: Json, fields: Fields, signature: str | None = None) -> list[Part]:
    if value is not None and not isinstance(value, str):
        return [Reasoning("data", value, None, fields.remainder())]
    metadata = fields.remainder()
    # A signature without text still matters: the provider wants it back with the next request.
    return [Reasoning("text", value or "", signature, metadata)] if value or signature or metadata else []


def with_remainder(parts: list[Part], fields: Fields) -> list[Part]:
    """The parts of one block, with what else it held on the first."""
    if parts and (rest := fields.remainder()):
        parts[0].metadata = merged(parts[0].metadata or {}, rest)
    return parts


def tool_arguments(raw: Json) -> tuple[Json, bool]:
    """The arguments decoded once, and whether they could be read."""
    if raw is None or raw == "":
        return {}, True
    if not isinstance(raw, str):
        return raw, True
    try:
        value = loads(raw)
    except ValueError:
        literal = python_dict(raw)
        return (raw, False) if literal is None else (literal, True)
    return (raw if isinstance(value, (int, float)) else with_digits(value, raw)), True


def tool_call(
    id: str | None, name: Json, arguments: Json, fields: Fields, tool_type: str | None, executed: bool | None = None
) -> list[Part] | None:
    """A call, or None without a name."""
    if not isinstance(name, str) or not name:
        return None
    value, readable = tool_arguments(arguments)
    invalid = not readable and tool_type in ("function", "function_call")
    return [ToolCall(id, name, value, tool_type, executed, invalid, fields.remainder())]


def tool_output(raw: Json) -> tuple[Json, bool]:
    """The tool's own value, and whether its wrapper called it an error."""
    failed = False
    if isinstance(raw, dict) and len(raw) == 2 and "value" in raw and raw.get("type") in _RESULT_WRAPPERS:
        raw, failed = raw["value"], raw["type"].startswith("error-")
    if isinstance(raw, list) and len(raw) == 1 and isinstance(raw[0], dict):
        block = {name: value for name, value in raw[0].items() if not is_empty(value)}
        if block.keys() == {"json"}:
            return block["json"], failed
        names = ("text", "content") if block.get("type") in TEXT_TYPES else ("text",)
        if len(block) == len(names):
            raw = next((block[name] for name in names if isinstance(block.get(name), str)), raw)
    value = raw if is_bulk_data(raw) else decode(raw)
    return value if value is raw else with_digits(value, raw), failed


def is_bulk_data(text: Json) -> bool:
    """JSON that stays text, since its objects would take twenty times the memory. An envelope around text has few."""
    if not isinstance(text, str) or len(text) <= _MAX_PARSED or not text.startswith(("[", "{")):
        return False
    quotes = text.count('"', 0, len(text) // 2) - text.count('\\"', 0, len(text) // 2)
    return quotes % 2 == 0 or quotes > _MAX_QUOTES_OF_ENVELOPE


def tool_result(
    id: str | None, output: Json, fields: Fields, name: str | None = None, is_error: bool | None = None
) -> list[Part]:
    value, failed = tool_output(output)
    return [ToolResult(id, value, name, True if failed else is_error, fields.remainder())]


def by_provider(read: BlockReader) -> BlockReader:
    """For the blocks that hold the result of a tool that the provider ran."""

    def marked(block: JsonObject) -> list[Part] | None:
        parts = read(block)
        if parts and isinstance(parts[0], ToolResult):
            parts[0].provider_executed = True
        return parts

    return marked


def failed_status(fields: Fields) -> bool | None:
    """True for `status: "error"`. Success goes without saying, and any other status stays in the remainder."""
    if fields.left.get("status") in ("error", "success"):
        return fields.take("status") == "error" or None
    return None
