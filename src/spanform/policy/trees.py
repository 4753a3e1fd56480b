"""JSON text, read so that nothing in it escapes being checked, and written back."""

import json
import re
from collections.abc import Callable
from typing import Final

import orjson

from spanform.jsontext import Json, JsonObject, dumps
from spanform.lossless import number
from spanform.otlp.values import distinct

# The attributes that have a schema: messages, their parts, or tool definitions.
SCHEMA_KEYS: Final = frozenset(
    {"gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions", "gen_ai.tool.definitions"}
)
PAYLOAD_FIELDS: Final = ("content", "arguments", "response", "value", "uri", "data")
_OPENING: Final = re.compile(r'\s*[{\["]')


class Unreadable(Exception):
    """A value cannot be checked in reasonable time."""


def _object(pairs: list[tuple[str, Json]]) -> JsonObject:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else distinct(pairs)


_DECODER: Final = json.JSONDecoder(object_pairs_hook=_object, parse_constant=str, parse_float=number)


def may_be_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def parse(value: Json) -> Json:
    """The object, list or string that JSON text stands for, else None. Raises RecursionError if it is too deep."""
    if type(value) is not str or not may_be_json(value):
        return None
    try:
        return _DECODER.decode(value)
    except ValueError:
        return None


def inside(value: Json, change: Callable[[Json], Json]) -> Json:
    """Change a value, or what it encodes if it is JSON text. The text is written anew only if that changed."""
    tree = parse(value)
    if tree is None:
        return change(value)
    changed = change(tree)
    return value if changed == tree else dumps(changed).decode()


def plain_json(value: Json) -> bytes | None:
    """JSON text in which all of the value can be read: None if it holds bytes, which would be there as base64."""
    try:
        return orjson.dumps(value, option=orjson.OPT_PASSTHROUGH_SUBCLASS)
    except TypeError:
        return None


def size(value: Json) -> int:
    """Bytes as compact JSON."""
    return len(dumps(value))


def utf8(text: str) -> bytes:
    """JSON escapes can spell half a surrogate pair."""
    return text.encode(errors="surrogatepass")
