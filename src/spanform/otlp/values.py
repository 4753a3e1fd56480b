"""OTLP attribute values as plain Python values, and back."""

import base64
import math
from collections.abc import Iterable

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue, KeyValueList

from spanform.jsontext import Json, JsonObject


class Binary(str):
    """A bytes value, held as base64."""

    @classmethod
    def of(cls, data: bytes) -> "Binary":
        return cls(base64.b64encode(data).decode())

    def data(self) -> bytes:
        return base64.b64decode(self)


class NonFinite(str):
    """`NaN`, `Infinity` or `-Infinity`, for which JSON has no number."""


def plain(value: AnyValue) -> Json:
    """The value as JSON data, from which `any_value` makes it again."""
    kind = value.WhichOneof("value")
    if kind == "string_value":
        return value.string_value
    if kind == "int_value":
        return value.int_value
    if kind == "kvlist_value":
        return distinct((pair.key, plain(pair.value)) for pair in value.kvlist_value.values)
    if kind == "array_value":
        return [plain(item) for item in value.array_value.values]
    if kind == "bool_value":
        return value.bool_value
    if kind == "double_value":
        number = value.double_value
        if math.isfinite(number):
            return number
        return NonFinite("NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity")
    if kind == "bytes_value":
        return Binary.of(value.bytes_value)
    return None


def distinct(pairs: Iterable[tuple[str, Json]]) -> JsonObject:
    """The pairs as an object. A repeated key is numbered, where a dict would hide its earlier value."""
    fields: JsonObject = {}
    for key, value in pairs:
        while key in fields:
            key = f"{key} ({len(fields) + 1})"
        fields[key] = value
    return fields


def attributes(pairs: Iterable[KeyValue]) -> JsonObject:
    """The pairs as a dict. If a key repeats, the last value counts."""
    return {pair.key: plain(pair.value) for pair in pairs}


def any_value(value: Json) -> AnyValue:
    if isinstance(value, Binary):
        return AnyValue(bytes_value=value.data())
    if isinstance(value, NonFinite):
        return AnyValue(double_value=float(value))
    if isinstance(value, str):
        return AnyValue(string_value=value)
    if isinstance(value, bool):
        return AnyValue(bool_value=value)
    if isinstance(value, int):
        return AnyValue(int_value=value)
    if isinstance(value, float):
        return AnyValue(double_value=value)
    if isinstance(value, list):
        return AnyValue(array_value=ArrayValue(values=[any_value(item) for item in value]))
    if isinstance(value, dict):
        return AnyValue(kvlist_value=KeyValueList(values=key_values(value)))
    return AnyValue()


def key_values(values: JsonObject) -> list[KeyValue]:
    return [KeyValue(key=key, value=any_value(value)) for key, value in values.items()]
