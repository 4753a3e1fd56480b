"""koog, and Langfuse's LangChain handler: tool declarations that pose as tool messages."""

from typing import Final

from spanform.jsontext import Json, JsonObject, decode
from spanform.normalizer.convention import Convention
from spanform.normalizer.fields import dig, without


def _declared_tools(item: JsonObject) -> tuple[Json, JsonObject] | None:
    if item.get("role") != "tool" or item.get("tool_call_id") is not None:
        return None
    content = decode(item.get("content"))
    function = dig(content, "function")
    is_openai = isinstance(function, dict) and content.get("type") == "function" and "arguments" not in function
    is_anthropic = isinstance(dig(content, "input_schema"), dict) and isinstance(content.get("name"), str)
    return ([content], without(item, "role", "content")) if is_openai or is_anthropic else None


CONVENTION: Final[Convention] = Convention("koog", declared_tools=_declared_tools)
