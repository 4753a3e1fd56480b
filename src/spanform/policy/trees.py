"""Attribute values as JSON data that loses nothing on the way, so that no text escapes being read."""

import base64
import json
from collections.abc import Callable, Iterable
from typing import Final

import orjson
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue, KeyValueList

from spanform.jsontext import Json, JsonObject, dumps
from spanform.otlp.values import any_value

# The attributes that have a schema: messages, their parts, or tool definitions.
SCHEMA_KEYS: Final = frozenset(
    {"gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions", "gen_ai.tool.definitions"}
)
PAYLOAD_FIELDS: Final = ("content", "arguments", "response", "value", "uri", "data")


class Unreadable(Exception):
    """A value cannot be checked in reasonable time."""


class Binary(str):
    """A bytes value, held as base64."""

    @classmethod
    def of(cls, data: bytes) -> "Binary":
        return cls(base64.b64encode(data).decode())

    def data(self) -> bytes:
        return base64.b64decode(self)


def distinct(pairs: Iterable[tuple[str, Json]]) -> JsonObject:
    """The pairs as an object. A repeated key is numbered, where a dict would hide its earlier value."""
    fields: JsonObject = {}
    for key, value in pairs:
        while key in fields:
            key = f"{key} ({len(fields) + 1})"
        fields[key] = value
    return fields


def read(value: AnyValue) -> Json:
    kind = value.WhichOneof("value")
    if kind == "kvlist_value":
        return distinct((pair.key, read(pair.value)) for pair in value.kvlist_value.values)
    if kind == "array_value":
        return [read(item) for item in value.array_value.values]
    if kind == "bytes_value":
        return Binary.of(value.bytes_value)
    return getattr(value, kind) if kind else None


def write(value: Json) -> AnyValue:
    if isinstance(value, dict):
        pairs = [KeyValue(key=key, value=write(item)) for key, item in value.items()]
        return AnyValue(kvlist_value=KeyValueList(values=pairs))
    if isinstance(value, list):
        return AnyValue(array_value=ArrayValue(values=[write(item) for item in value]))
    return AnyValue(bytes_value=value.data()) if isinstance(value, Binary) else any_value(value)


def _object(pairs: list[tuple[str, Json]]) -> JsonObject:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else distinct(pairs)


_DECODER: Final = json.JSONDecoder(object_pairs_hook=_object, parse_constant=str)


def parse(value: Json) -> Json:
    """The object, list or string that JSON text stands for, else None. Raises RecursionError if it is too deep."""
    if type(value) is not str or not value.lstrip().startswith(("{", "[", '"')):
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
