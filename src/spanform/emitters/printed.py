"""Dataclasses and Pydantic models that an emitter wrote with `repr`, read back as JSON. Nothing is evaluated."""

import ast
import re
import warnings
from typing import Final

from spanform.jsontext import Json, JsonObject

_MAX_LENGTH: Final = 100_000
# An enumeration's repr is not Python, and a message starts with one: `role=<MessageRole.USER: 'user'>`.
_ROLE: Final = re.compile(r"\A(\w+\(role=)<[\w.]+: ('[\w-]+')>")


def printed_object(text: Json) -> JsonObject | None:
    """The fields of `Name(field=value, ...)`, or None unless all of it can be read."""
    if not isinstance(text, str) or len(text) > _MAX_LENGTH:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # they would quote the text
            value = _value(ast.parse(_ROLE.sub(r"\1\2", text), mode="eval").body)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _value(node: ast.expr | None) -> Json:
    match node:
        case ast.Call(args=[], keywords=fields):
            return {str(field.arg): _value(field.value) for field in fields}
        case ast.Dict(keys, values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Constant(constant) if constant is None or isinstance(constant, (str, int, float)):
            return constant
        case ast.UnaryOp(ast.USub(), ast.Constant(number)) if isinstance(number, (int, float)):
            return -number
    raise ValueError("not a plain value")
