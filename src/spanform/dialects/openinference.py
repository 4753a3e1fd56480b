"""OpenInference messages, once their dotted keys are rebuilt into objects."""

import re
from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import Fields, dig
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import cited_text, reasoning, tool_call, with_remainder
from spanform.jsontext import Json, JsonObject
from spanform.model import Part, Reasoning

_TOOL_KEY: Final = re.compile(r"(?:llm\.tools|gen_ai\.tool\.definitions)\.([0-9]{1,18})\.tool\.json_schema")


def _contents(item: JsonObject) -> list[JsonObject] | None:
    entries = item["contents"]
    if not isinstance(entries, list) or not any(dig(e, "message_content") or dig(e, "tool_call") for e in entries):
        return None
    message = {name: value for name, value in item.items() if name != "contents"}
    texts = [text for entry in entries if isinstance(text := dig(entry, "message_content", "text"), str)]
    content = item.get("content")
    if content is not None and content not in texts and content not in ("".join(texts), "\n".join(texts)):
        entries = [content, *entries]
    if item.get("tool_call_id") is not None:  # a result is any value, so its blocks are not read later
        entries = [_plain_text(entry) for entry in entries]
    return [message | {"content": entries}]


def _plain_text(entry: Json) -> Json:
    inner = dig(entry, "message_content")
    is_text = isinstance(dig(inner, "text"), str) and len(entry) == 1 and inner.get("type") in ("text", None)
    return inner | {"type": "text"} if is_text else entry


def _legacy_call(item: JsonObject) -> list[JsonObject] | None:
    message = dict(item)
    name, arguments = message.pop("function_call_name"), message.pop("function_call_arguments_json", None)
    if name is None or item.get("function_call") is not None:
        return None
    return [{"content": None, **message, "function_call": {"name": name, "arguments": arguments}}]


def _call(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("tool_call").open("function")
    if fields.left.get("message_content") == {"type": "tool_use"}:
        del fields.left["message_content"]
    return tool_call(
        fields.take_id("id"), fields.take("name", "tool_name"), fields.take("arguments"), fields, "function"
    )


def _content(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("message_content")
    kind = fields.take("type")
    if kind == "image":
        return first_file(fields.open("image").open("image"), {"url": "url"}, modality="image")
    text = fields.take_string("text")
    if kind in ("text", None):
        return cited_text(text or "", fields) if text or not fields.left else None
    if kind != "reasoning":
        return None
    redacted, encrypted = fields.take_string("data"), fields.take_string("encrypted_content")
    signature = fields.take_string("signature")
    parts: list[Part] = [Reasoning("text", text or "", signature)] if text or signature else []
    if redacted:
        parts.append(Reasoning("redacted", redacted))
    if encrypted:
        parts.append(Reasoning("encrypted", encrypted))
    return with_remainder(parts, fields) or reasoning(None, fields)


def _attribute_tools(attributes: JsonObject) -> Iterator[tuple[Json, list[str]]]:
    numbered = [(int(found[1]), key) for key in attributes if (found := _TOOL_KEY.fullmatch(key))]
    for _, key in sorted(numbered):
        yield [attributes[key]], [key]
    if "llm.tools" in attributes:
        yield attributes["llm.tools"], ["llm.tools"]


DIALECT: Final[Dialect] = Dialect(
    "openinference",
    unwrappers={"contents": _contents, "function_call_name": _legacy_call},
    keyed_blocks={"tool_call": _call, "message_content": _content},
    attribute_tools=_attribute_tools,
    tool_attributes=("llm.tools",),
)
