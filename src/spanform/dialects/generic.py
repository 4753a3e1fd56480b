"""What most dialects have in common."""

from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import Fields
from spanform.dialects.core.parts import TEXT_TYPES, cited_text, reasoning, text_parts
from spanform.jsontext import Json, JsonObject
from spanform.model import Part


def _text(block: JsonObject) -> list[Part] | None:
    name = "content" if block.get("text") is None else "text"
    text = block.get(name)
    if not isinstance(text, str):
        return None
    if len(block) == 2:
        return text_parts(text)
    fields = Fields(block)
    del fields.left[name]
    if fields.take_flag("thought"):
        return reasoning(text, fields)
    return cited_text(text, fields, refusal=bool(fields.take_flag("refusal")))


def _reasoning(block: JsonObject) -> list[Part] | None:
    if isinstance(block.get("summary"), list) or block.get("encrypted_content") or "kind" in block:
        return None  # an OpenAI Responses item, or our own spelling of a payload that is not text
    fields = Fields(block)
    value = fields.take("text", "content", "thinking", "summary", "reasoning")
    return reasoning(value, fields, fields.take_string("signature") if isinstance(value, str | None) else None)


def _attribute_tools(attributes: JsonObject) -> Iterator[tuple[Json, list[str]]]:
    if "tools" in attributes:
        yield attributes["tools"], ["tools"]


DIALECT: Final[Dialect] = Dialect(
    "generic",
    roles={"system": "system", "user": "user", "assistant": "assistant", "tool": "tool"},
    message_types={"system": "system", "tool": "tool"},
    finish_reasons={
        "stop": ("stop", "complete"),
        "length": ("length", "max_tokens"),
        "tool-calls": ("tool_calls", "tool_call"),
        "content-filter": ("content_filter",),
        "error": ("error",),
        "other": ("other",),
    },
    typed_blocks=dict.fromkeys(TEXT_TYPES, _text) | {"reasoning": _reasoning},
    tool_carriers=(("tools",), ("kwargs", "tools")),
    tool_containers=("messages",),
    attribute_tools=_attribute_tools,
    tool_attributes=("tools",),
)
