"""Pydantic AI's native messages. Its spans use the OTel dialect."""

from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.dialect import Claim, Dialect
from spanform.dialects.core.fields import Fields, dig, merged, string, without
from spanform.dialects.core.parts import reasoning, text_parts, tool_call, tool_result
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Part

_TOOL_LISTS: Final = ("function_tools", "output_tools", "builtin_tools")
_PROMPT_ROLES: Final = {"system-prompt": "system", "user-prompt": "user"}


def _is_native(item: Json) -> bool:
    return dig(item, "kind") in ("request", "response") and isinstance(item.get("parts"), list)


def _claim(root: JsonObject) -> Claim | None:
    history = dig(root, "_state", "message_history")
    if not isinstance(history, list) or not history or not all(_is_native(item) for item in history):
        return None
    unread = without(root["_state"], "message_history")
    return Claim("_state", history, unread=unread or None)


def _native_message(item: JsonObject) -> list[JsonObject] | None:
    """A response is one message; a request holds one for each of its parts."""
    if not _is_native(item):
        return None
    shared = without(item, "kind", "parts")
    if item["kind"] == "response":
        return [merged({"role": "assistant", "parts": item["parts"]}, shared)]
    messages = [_request_message(part) for part in item["parts"]] or [{"role": "user"}]
    return [merged(messages[0], shared), *messages[1:]]


def _request_message(part: Json) -> JsonObject:
    role = _PROMPT_ROLES.get(string(dig(part, "part_kind")) or "")
    if role is None:
        return {"role": "user", "parts": [part]}
    return merged({"role": role}, without(part, "part_kind"))


def _part(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    kind = fields.take("part_kind")
    if kind == "tool-call":
        return tool_call(fields.take_id("tool_call_id"), fields.take("tool_name"), fields.take("args"), fields, kind)
    content = fields.take("content")
    if kind == "tool-return" or (kind == "retry-prompt" and block.get("tool_name")):
        name = fields.take_string("tool_name")
        return tool_result(fields.take_id("tool_call_id"), content, fields, name, kind == "retry-prompt" or None)
    if not isinstance(content, str):
        return None
    if kind == "thinking":
        return reasoning(content, fields, fields.take_string("signature"))
    return text_parts(content, metadata=fields.remainder()) if kind == "text" else None


def _tool_lists(parameters: JsonObject) -> list[Json] | None:
    lists = {name: tools for name in _TOOL_LISTS if isinstance(tools := parameters.get(name), list)}
    if not lists:
        return None
    unread = list(without(parameters, *lists).items())  # such as the output mode
    return [_typed(tool) for tools in lists.values() for tool in tools] + unread


def _typed(tool: Json) -> Json:
    if not isinstance(tool, dict) or "type" in tool:
        return tool
    return {"type" if name == "kind" else name: value for name, value in tool.items()}


def _attribute_tools(attributes: JsonObject) -> Iterator[tuple[Json, list[str]]]:
    if isinstance(parameters := decode(attributes.get("model_request_parameters")), dict):
        yield _tool_lists(parameters), []  # the key stays: it also holds the output mode


DIALECT: Final[Dialect] = Dialect(
    "pydantic-ai",
    claim_input=_claim,
    claim_output=_claim,
    unwrappers={"kind": _native_message},
    keyed_blocks={"part_kind": _part},
    tool_carriers=(("_state", "last_model_request_parameters"),),
    definition_unwrappers=dict.fromkeys(_TOOL_LISTS, _tool_lists),
    attribute_tools=_attribute_tools,
    tool_attributes=("model_request_parameters",),
)
