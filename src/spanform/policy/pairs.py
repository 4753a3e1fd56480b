"""Lists of attributes, edited in place."""

from collections.abc import Callable
from typing import TypeVar

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from google.protobuf.message import Message
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from spanform.jsontext import Json
from spanform.otlp.values import any_value, plain

Item = TypeVar("Item", bound=Message)
Attributes = RepeatedCompositeFieldContainer[KeyValue]


def retain(items: RepeatedCompositeFieldContainer[Item], stays: Callable[[Item], object]) -> None:
    kept = [item for item in items if stays(item)]
    if len(kept) < len(items):
        del items[:]
        items.extend(kept)


def reduce_values(attributes: Attributes, kept: Callable[[str, Json], Json]) -> None:
    """Each attribute is left with what `kept` returns for it, and goes if that is None."""

    def stays(pair: KeyValue) -> bool:
        before = plain(pair.value)
        after = kept(pair.key, before)
        if after is not before and after is not None:
            pair.value.CopyFrom(any_value(after))
        return after is not None

    retain(attributes, stays)


def get(attributes: Attributes, key: str) -> Json:
    return next((plain(pair.value) for pair in reversed(attributes) if pair.key == key), None)


def put(attributes: Attributes, key: str, value: Json) -> None:
    pair = next((pair for pair in reversed(attributes) if pair.key == key), None)
    (attributes.add(key=key) if pair is None else pair).value.CopyFrom(any_value(value))
