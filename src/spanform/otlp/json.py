"""OTLP/JSON in both directions.

It differs from proto3 JSON (ids are hex, enums are integers), so protobuf's `json_format` would garble it silently.
"""

import base64
import math
from collections.abc import Callable
from functools import cache
from typing import Any, Final, NamedTuple

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from spanform import jsontext
from spanform.jsontext import Json, JsonObject
from spanform.otlp.signals import REQUEST_TYPES, Request, Signal

_MAX_DEPTH: Final = 100  # protobuf refuses to decode messages nested deeper
_ID_BYTES: Final = {"trace_id": 16, "span_id": 8, "parent_span_id": 8}
_INTEGER_RANGES: Final = {
    FieldDescriptor.CPPTYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.CPPTYPE_ENUM: range(-(2**31), 2**31),
    FieldDescriptor.CPPTYPE_UINT32: range(2**32),
    FieldDescriptor.CPPTYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.CPPTYPE_UINT64: range(2**64),
}

_Convert = Callable[[Any], Any]


class InvalidJson(ValueError):
    """Data that is not OTLP/JSON. The message names the field and never quotes a value, which may be a prompt."""


def parse_request(signal: Signal, data: bytes | JsonObject) -> Request:
    """Read an export request from JSON text or from its parsed form. Raises InvalidJson."""
    request_type = REQUEST_TYPES[signal]
    try:
        # A string that was cut inside a character must not cost the whole request.
        value = jsontext.loads(data.decode("utf-8-sig", "replace")) if isinstance(data, bytes) else data
    except jsontext.NestedTooDeeplyError:
        raise InvalidJson("nested too deeply") from None
    except ValueError as error:
        raise InvalidJson(f"not JSON: {error}") from None
    try:
        return request_type(**_read_message(request_type.DESCRIPTOR, value, 0))
    except _BadField as error:
        raise InvalidJson(str(error)) from None


def parse_value(data: Json) -> AnyValue:
    """Read one attribute's value from its parsed form. Raises InvalidJson."""
    try:
        return AnyValue(**_read_message(AnyValue.DESCRIPTOR, data, 0))
    except _BadField as error:
        raise InvalidJson(str(error)) from None


def to_json(message: Message) -> bytes:
    """Any OTLP message as one line of JSON, without a line break."""
    return jsontext.dumps(_write_message(message))


class _BadField(Exception):
    def __init__(self, expected: str) -> None:
        self.expected = expected
        self.path: list[str] = []  # innermost first

    def __str__(self) -> str:
        steps = self.path[::-1]
        if len(steps) > 12:
            steps[8:-2] = ["(…)"]
        return f"{'.'.join(steps) or 'the request'} must be {self.expected}"


class _Field(NamedTuple):
    name: str
    repeated: bool
    message: Any  # the descriptor of a nested message, or None
    read: _Convert


def _read_message(descriptor: Any, value: Json, depth: int) -> JsonObject:
    """The keyword arguments from which protobuf builds the whole message in C."""
    if not isinstance(value, dict):
        raise _BadField("an object")
    if depth >= _MAX_DEPTH:
        raise _BadField(f"nested at most {_MAX_DEPTH} messages deep")
    fields = _fields(descriptor)
    arguments: JsonObject = {}
    for key, item in value.items():
        if item is None or key not in fields:
            continue
        name, repeated, message, read = fields[key]
        items: list[Any] | None = None
        try:
            if not repeated:
                arguments[name] = _read_message(message, item, depth + 1) if message else read(item)
            elif isinstance(item, list):
                arguments[name] = items = []
                for one in item:
                    items.append(_read_message(message, one, depth + 1) if message else read(one))
            else:
                raise _BadField("a list")
        except _BadField as error:
            error.path.append(key if items is None else f"{key}[{len(items)}]")
            raise
    return arguments


@cache
def _fields(descriptor: Any) -> dict[str, _Field]:
    """A message's fields under both spellings of their names."""
    return {
        key: _Field(field.name, field.is_repeated, field.message_type, _reader(field))
        for field in descriptor.fields
        for key in (field.json_name, field.name)
    }


def _reader(field: Any) -> _Convert:
    if field.name in _ID_BYTES:
        size = _ID_BYTES[field.name]
        return lambda value: _read_id(value, size)
    if field.cpp_type in _INTEGER_RANGES:
        allowed = _INTEGER_RANGES[field.cpp_type]
        if field.enum_type is None:
            return lambda value: _read_integer(value, allowed)
        # A name from a later version of the protocol is ignored, like an unknown field.
        numbers = {value.name: value.number for value in field.enum_type.values}
        return lambda value: numbers.get(value) if _is_name(value) else _read_integer(value, allowed)
    return {
        FieldDescriptor.TYPE_BOOL: _read_bool,
        FieldDescriptor.TYPE_BYTES: _read_base64,
        FieldDescriptor.TYPE_DOUBLE: _read_double,
    }.get(field.type, _read_string)


def _is_name(value: Json) -> bool:
    return isinstance(value, str) and value.isidentifier()


def _read_string(value: Json) -> str:
    if not isinstance(value, str):
        raise _BadField("a string")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:  # JavaScript cut the text inside a surrogate pair, which protobuf cannot hold
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def _read_bool(value: Json) -> bool:
    if not isinstance(value, bool):
        raise _BadField("true or false")
    return value


def _read_integer(value: Json, allowed: range) -> int:
    try:
        if type(value) in (str, int) or (type(value) is float and value.is_integer()):
            number = int(value)
            if number in allowed:
                return number
    except ValueError:
        pass
    raise _BadField(f"a whole number from {allowed.start} to {allowed.stop - 1}")


def _read_double(value: Json) -> float:
    try:
        if not isinstance(value, bool):
            return float(value)  # also reads "NaN", "Infinity" and "-Infinity"
    except (TypeError, ValueError, OverflowError):
        pass
    raise _BadField("a number")


def _read_id(value: Json, size: int) -> bytes:
    try:
        identifier = bytes.fromhex(value)
        if len(identifier) in (size, 0):
            return identifier
    except (TypeError, ValueError):
        pass
    raise _BadField(f"{2 * size} hex digits")


def _read_base64(value: Json) -> bytes:
    try:
        digits = _read_string(value).rstrip("=")
        return base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise _BadField("base64") from None


def _write_message(message: Message) -> JsonObject:
    written = {}
    for field, value in message.ListFields():
        key, write = _writer(field)
        written[key] = write(value) if write else value
    return written


@cache
def _writer(field: Any) -> tuple[str, _Convert | None]:
    """A field's key, and what turns its value into JSON data unless it is that already."""
    write: _Convert | None = None
    if field.message_type:
        write = _write_message
    elif field.name in _ID_BYTES:
        write = bytes.hex
    elif field.type == FieldDescriptor.TYPE_BYTES:
        write = _write_base64
    elif field.type == FieldDescriptor.TYPE_DOUBLE:
        write = _write_double
    elif field.cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        write = str
    if field.is_repeated:
        return field.json_name, lambda values: list(map(write, values) if write else values)
    return field.json_name, write


def _write_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _write_double(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
