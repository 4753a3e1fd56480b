"""koog, and Langfuse's LangChain handler: tool declarations that pose as tool messages."""

from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import dig, without
from spanform.jsontext import Json, JsonObject, decode


def _declared_tools(item: JsonObject) -> tuple[Json, JsonObject] | None:
    if item.get("role") != "tool" or item.get("tool_call_id") is not None:
        return None
    content = decode(item.get("content"))
    function = dig(content, "function")
    is_openai = isinstance(function, dict) and content.get("type") == "function" and "arguments" not in function
    is_anthropic = isinstance(dig(content, "input_schema"), dict) and isinstance(content.get("name"), str)
    return ([content], without(item, "role", "content")) if is_openai or is_anthropic else None


DIALECT: Final[Dialect] = Dialect("koog", declared_tools=_declared_tools)
