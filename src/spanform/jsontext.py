"""JSON text in and out, with the oddities that real emitters produce."""

import json
import re
from typing import Any, Final

import jiter
import orjson

Json = Any
JsonObject = dict[str, Any]

_MAX_DEPTH: Final = 200  # jiter's own limit
_LONE_SURROGATE: Final = re.compile(r"[\ud800-\udfff]")


class NestedTooDeeplyError(ValueError):
    """JSON text has more levels than the parser follows."""


def loads(text: str) -> Json:
    """Parse JSON text, keeping integers exact. Raises ValueError."""
    try:
        return jiter.from_json(text.encode(), allow_inf_nan=False, cache_mode="keys")
    except ValueError as error:
        if "recursion limit" in str(error):
            raise NestedTooDeeplyError from None
    # Python writes a bare NaN, and JavaScript cuts strings in the middle of a surrogate pair.
    try:
        value = json.loads(text, parse_constant=str)
    except RecursionError:
        raise NestedTooDeeplyError from None
    level = [value]
    for _ in range(_MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, (list, dict))]
        if not containers:
            return value
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
    raise NestedTooDeeplyError


def may_be_encoded(value: Json) -> bool:
    """Whether it could be the JSON text of an object, a list, a string or null. `42` and `true` are just text."""
    return isinstance(value, str) and (value.lstrip()[:1] in {"{", "[", '"'} or value == "null")


def decode(value: Json) -> Json:
    """Take one layer of JSON encoding off a value, if it has one."""
    if not isinstance(value, str) or not may_be_encoded(value):
        return value
    try:
        return loads(value)
    except ValueError:
        return value


def dumps(value: Json) -> bytes:
    """Compact JSON as UTF-8."""
    try:
        return orjson.dumps(value)
    except TypeError:  # a lone surrogate, or an integer past 64 bits
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return _LONE_SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def to_text(value: Json) -> str:
    """A string as it is, anything else as compact JSON."""
    return value if isinstance(value, str) else dumps(value).decode()
