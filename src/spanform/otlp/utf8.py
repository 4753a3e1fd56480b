"""Requests with strings that are not UTF-8. SDKs cut values mid-character, and a Collector passes them on."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from spanform.otlp.signals import REQUEST_TYPES, Request, Signal


def parse_replacing(signal: Signal, payload: bytes) -> Request:
    """Parse a request, with U+FFFD in place of whatever is not UTF-8. Raises DecodeError if it is broken otherwise."""
    kind = REQUEST_TYPES[signal]
    try:
        return kind.FromString(payload)
    except DecodeError:
        raw = _with_bytes_for_strings(signal).FromString(payload)
    _replace_invalid(raw, kind.DESCRIPTOR)
    return kind.FromString(raw.SerializeToString())


def _replace_invalid(raw: Any, descriptor: Any) -> None:
    for raw_field, value in raw.ListFields():
        field = descriptor.fields_by_number[raw_field.number]
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                _replace_invalid(inner, field.message_type)
        elif field.type == field.TYPE_STRING and field.is_repeated:
            value[:] = [text.decode(errors="replace").encode() for text in value]
        elif field.type == field.TYPE_STRING:
            setattr(raw, field.name, value.decode(errors="replace").encode())


@cache
def _with_bytes_for_strings(signal: Signal) -> Any:
    descriptor = REQUEST_TYPES[signal].DESCRIPTOR
    pool = descriptor_pool.DescriptorPool()

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        copy = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
        messages = list(copy.message_type)
        for message in messages:
            messages += message.nested_type
            for field in message.field:
                if field.type == field.TYPE_STRING:
                    field.type = field.TYPE_BYTES
        pool.Add(copy)

    add(descriptor.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(descriptor.full_name))
