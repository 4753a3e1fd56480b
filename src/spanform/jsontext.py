"""JSON text in and out, with the oddities that real emitters produce."""

import json
import re
import sys
from contextlib import suppress
from typing import Any, Final

import jiter
import orjson

from spanform.lossless import ExactNumber, number

Json = Any
JsonObject = dict[str, Any]

_MAX_DEPTH: Final = 200  # jiter's own limit
_AS_ZEROS: Final = bytes.maketrans(b"123456789.", b"0000000000")
_LONG_NUMBER: Final = b"0" * 17  # a double holds any decimal that is shorter
_RESPELLED: Final = re.compile(r"\.(?:[0-9]++(?<=[0-9]0)|[0-9]++[eE]|0000)")
_LONE_SURROGATE: Final = re.compile(r"[\ud800-\udfff]")


class NestedTooDeeplyError(ValueError):
    """JSON text has more levels than the parser follows."""


def loads(text: str) -> Json:
    """Parse JSON text, keeping numbers exact. Raises ValueError."""
    try:
        data = text.encode()
        value = jiter.from_json(data, allow_inf_nan=False, cache_mode="keys")
        return json.loads(text, parse_float=number) if _LONG_NUMBER in data.translate(_AS_ZEROS) else value
    except ValueError as error:
        if "recursion limit" in str(error):
            raise NestedTooDeeplyError from None
    # Python writes a bare NaN, and JavaScript cuts strings in the middle of a surrogate pair.
    try:
        value = json.loads(text, parse_constant=str, parse_float=number)
    except RecursionError:
        raise NestedTooDeeplyError from None
    level = [value]
    for _ in range(_MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, (list, dict))]
        if not containers:
            return value
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
    raise NestedTooDeeplyError


def with_digits(value: Json, text: str) -> Json:
    """The value that was parsed from a tool's text, with even `10.50` as it was written."""
    if _RESPELLED.search(text):
        with suppress(ValueError):
            if (exact := json.loads(text, parse_constant=str, parse_float=number)) == value:
                return exact
    return value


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
        return orjson.dumps(value, _exact)
    except TypeError:  # a lone surrogate, or an integer past 64 bits
        return _LONE_SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", _spelled_out(value)).encode()


def _exact(value: Json) -> orjson.Fragment:
    if not isinstance(value, ExactNumber):
        raise TypeError
    return orjson.Fragment(value.digits)


def _spelled_out(value: Json, depth: int = 0) -> str:
    if depth > sys.getrecursionlimit():  # compiled code has no such check of its own
        raise RecursionError
    if isinstance(value, dict):
        fields = [f"{_spelled_out(str(name))}:{_spelled_out(item, depth + 1)}" for name, item in value.items()]
        return "{" + ",".join(fields) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([_spelled_out(item, depth + 1) for item in value]) + "]"
    return value.digits if isinstance(value, ExactNumber) else json.dumps(value, ensure_ascii=False)


def to_text(value: Json) -> str:
    """A string as it is, anything else as compact JSON."""
    return value if isinstance(value, str) else dumps(value).decode()


def exact_text(value: Json) -> bytes | None:
    """JSON text that stands for this value alone. None if the value remembers more than its JSON shows."""
    try:
        return orjson.dumps(value, None, orjson.OPT_PASSTHROUGH_SUBCLASS)
    except TypeError:
        return None
