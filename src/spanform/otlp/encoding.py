"""Attributes straight to protobuf's wire format, several times faster than building its messages."""

import struct
from functools import lru_cache
from typing import Final

from spanform.jsontext import Json, dumps

_ONE_BYTE: Final = [bytes([number]) for number in range(0x100)]
_DOUBLE: Final = struct.Struct("<d")
# Tags: a field's number and its wire type.
_KEY: Final = b"\x0a"
_STRING: Final = b"\x0a"
_ITEM: Final = b"\x0a"
_VALUE: Final = b"\x12"
_BOOL: Final = b"\x10"
_INT: Final = b"\x18"
_FLOAT: Final = b"\x21"
_ARRAY: Final = b"\x2a"


def encode_attribute(key: str, value: Json) -> bytes:
    """A serialized KeyValue. `bytes` are taken as UTF-8 text, and what no attribute can hold becomes JSON text."""
    name = key.encode()
    if type(value) is str:
        value = value.encode(errors="backslashreplace")
    if type(value) is bytes and len(name) < 0x80:  # nearly all
        return b"".join((_KEY, _ONE_BYTE[len(name)], name, _text_head(len(value)), value))
    encoded = _any_value(value)
    return b"".join((_KEY, varint(len(name)), name, _VALUE, varint(len(encoded)), encoded))


@lru_cache(maxsize=4096)
def _text_head(size: int) -> bytes:
    """All that stands between a key and its text."""
    head = _STRING + varint(size)
    return _VALUE + varint(len(head) + size) + head


def _any_value(value: Json) -> bytes:
    if isinstance(value, str):
        value = value.encode(errors="backslashreplace")  # half of a surrogate pair
    if isinstance(value, bytes):
        return b"".join((_STRING, varint(len(value)), value))
    if isinstance(value, bool):
        return _BOOL + varint(value)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return _INT + varint(value % 2**64)
    if isinstance(value, float):
        return _FLOAT + _DOUBLE.pack(value)
    if isinstance(value, list):
        items = b"".join([_ITEM + varint(len(item)) + item for item in map(_any_value, value)])
        return _ARRAY + varint(len(items)) + items
    return b"" if value is None else _any_value(dumps(value))


def varint(number: int) -> bytes:
    if number < 0x80:
        return _ONE_BYTE[number]
    if number < 0x4000:
        return _ONE_BYTE[number & 0x7F | 0x80] + _ONE_BYTE[number >> 7]
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)
