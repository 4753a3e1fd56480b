"""Compact JSON, byte for byte as JavaScript's `JSON.stringify` writes it."""

import math
from decimal import Decimal

from spanform.jsontext import Json, dumps
from spanform.model import ToolCall


def compact_json(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ",".join([f"{compact_json(str(key))}:{compact_json(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(compact_json, value)) + "]"
    if isinstance(value, float) and math.isfinite(value):
        return _number(value)
    return dumps(value).decode()


def arguments_json(call: ToolCall) -> str:
    """A call's arguments as text that always parses: free text is a JSON string, and no input is `{}`."""
    return "{}" if call.input is None else compact_json(call.input)


def _number(number: float) -> str:
    if number == 0:
        return "0"
    # JavaScript writes the shortest digits, as `repr` does, but has other bounds for using an exponent.
    return format(Decimal(repr(number)).normalize(), "f" if 1e-6 <= abs(number) < 1e21 else "e")
