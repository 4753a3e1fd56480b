"""Messages as frameworks serialize or print their own classes, respelled with a `role` and `content`."""

import re
from typing import Final

from spanform.dialects.core.fields import is_empty, stated_finish
from spanform.dialects.core.python_text import may_be_printed, python_value
from spanform.jsontext import Json, JsonObject, decode
from spanform.lossless import PrintedObject

_ROLES: Final = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
# Such as `user`, `Role.USER`, `AIMessageChunk`, `TOOL_EXECUTION_RESULT` or smolagents' `tool-response`.
_ROLE_NAME: Final = re.compile(
    rf"(?:\w+\.)?({'|'.join(_ROLES)})[-_]?(?:execution_?)?(?:(call)|result|response)?(?:chat)?(?:message)?(?:chunk)?",
    re.I,
)
_CONTENT_FIELDS: Final = ("content", "parts", "blocks", "contents", "text", "message")
_CALL_FIELDS: Final = ("tool_calls", "toolCalls", "toolExecutionRequests")
_MAX_LAYERS: Final = 3


def revived(value: Json) -> Json:
    """Text as the value that it encodes or prints, if it does."""
    for _ in range(_MAX_LAYERS):
        if not isinstance(value, str):
            break
        inner = decode(value)
        if inner is value and (not may_be_printed(value) or (inner := python_value(value)) is None):
            break
        value = inner
    return value


def as_message(item: Json, is_call: bool) -> JsonObject | None:
    """None unless it is plainly a message. Less is needed where the value is known to belong to a model call."""
    item = revived(item)
    if is_call and (pair := _as_pair(item)) and pair[0] in _ROLES and isinstance(pair[1], (str, list)):
        return {"role": pair[0], "content": pair[1]}
    if not isinstance(item, dict):
        return None
    fields = {name.lstrip("_"): value for name, value in item.items()}
    calls = next((name for name in _CALL_FIELDS if name in fields), None)
    role = _take_role(fields, item, is_call) or ("assistant" if is_call and _is_answer(fields, calls) else None)
    said = [name for name in _CONTENT_FIELDS if name in fields]
    if role is None or not (said or calls):
        return None
    name = next((name for name in said if not is_empty(fields[name])), "content")
    content = fields.pop(name, None)
    if calls:
        listed = revived(fields.pop(calls))
        fields["tool_calls"] = [revived(call) for call in listed] if isinstance(listed, list) else listed
    if role == "tool":
        _name_the_call(fields)
    blocks = [_block(block) for block in content] if isinstance(content, list) else content
    return fields | {"role": role, "parts" if name == "parts" else "content": blocks}


def _is_answer(fields: JsonObject, calls: str | None) -> bool:
    """A framework's result object has no role, but has what only a model's answer has."""
    usage = fields.get("usage")
    has_tokens = isinstance(usage, dict) and any("token" in name.lower() for name in usage)
    return "role" not in fields and bool(calls or has_tokens or stated_finish(fields))


def _as_pair(item: Json) -> list[Json] | None:
    """`("user", "Hi")` or `{"user": "Hi"}`."""
    pair = [*item, *item.values()] if isinstance(item, dict) and len(item) == 1 else item
    return pair if isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str) else None


def _take_role(fields: JsonObject, item: JsonObject, is_call: bool) -> str | None:
    for field in ("role", "messageType", "type"):
        name = fields.get(field)
        if isinstance(name, str) and (role := _role_named(name)):
            if field == "type" and not is_call and name.islower() and name not in ("human", "ai"):
                return None  # any program has things of the type `user`
            del fields[field]
            return role
    return _role_named(item.class_name) if isinstance(item, PrintedObject) and "Message" in item.class_name else None


def _role_named(name: str) -> str | None:
    found = _ROLE_NAME.fullmatch(name) if len(name) < 64 else None
    return None if found is None else "assistant" if found[2] else _ROLES[found[1].lower()]


def _name_the_call(result: JsonObject) -> None:
    notes = result.get("additional_kwargs")
    if isinstance(notes, dict) and notes.keys() == {"tool_call_id"}:
        result |= result.pop("additional_kwargs")
    elif "toolCallId" in result or "toolName" in result:
        result["tool_call_id"] = result.pop("toolCallId", None) or result.pop("id", None)
        result["name"] = result.pop("toolName", result.get("name"))


def _block(block: Json) -> Json:
    if not isinstance(block, dict):
        return block
    fields = {"type" if name == "block_type" else name: value for name, value in block.items()}
    return fields | {"type": "text"} if fields.get("type") == "TEXT" else fields
