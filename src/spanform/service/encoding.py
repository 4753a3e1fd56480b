"""The forms that a request takes on the wire. This is CPU work, so the service runs it in the workers."""

import sys
from typing import Any, Final, Literal, NamedTuple

from google.protobuf.message import DecodeError

from spanform.otlp.json import InvalidJson, parse_request, to_json
from spanform.otlp.signals import REQUEST_TYPES, Request, Signal, count_items
from spanform.otlp.utf8 import parse_replacing
from spanform.service.compression import Compression, compress, inflate
from spanform.service.console import console_lines
from spanform.service.failure import Failure

_LEVELS: Final[dict[Signal, tuple[str, ...]]] = {
    "traces": ("resource_spans", "scope_spans", "spans"),
    "logs": ("resource_logs", "scope_logs", "log_records"),
    "metrics": ("resource_metrics", "scope_metrics", "metrics", "data_points"),
}


class Encoding(NamedTuple):
    format: Literal["proto", "json", "console"] = "proto"
    compression: Compression = "none"


PROTOBUF: Final = Encoding()


def decode(signal: Signal, body: bytes, encoding: Encoding, max_size: int = sys.maxsize - 1) -> bytes:
    """The request as plain protobuf: `body` itself, if it is that already. Raises Failure."""
    body = inflate(body, encoding.compression, max_size)
    if encoding.format == "proto" or not body:
        return body
    try:
        return parse_request(signal, body).SerializeToString()
    except InvalidJson as error:
        raise Failure("invalid", f"not an OTLP/JSON {signal} request: {error}") from None


def encode(signal: Signal, payload: bytes, encoding: Encoding) -> bytes:
    """Plain protobuf in the given form."""
    if encoding.format == "json":
        payload = to_json(parse(signal, payload))
    elif encoding.format == "console":
        payload = console_lines(parse(signal, payload))
    return compress(payload, encoding.compression)


def parse(signal: Signal, payload: bytes) -> Request:
    try:
        return parse_replacing(signal, payload)
    except DecodeError:
        raise not_protobuf(signal) from None


def not_protobuf(signal: Signal) -> Failure:
    return Failure("invalid", f"not a protobuf {REQUEST_TYPES[signal].__name__}")


def inflated_size(body: bytes, encoding: Encoding, max_size: int) -> int:
    """The size that a body claims to have, which is good enough to reserve room with."""
    claimed = int.from_bytes(body[-4:], "little") if encoding.compression == "gzip" else 0
    return max(claimed, len(body)) if claimed <= max_size else len(body)


def split(signal: Signal, body: bytes, encoding: Encoding) -> list[tuple[bytes, int]]:
    """A request of two items or more as two smaller ones, each with its number of items. An empty half is left out."""
    payload = decode(signal, body, encoding)
    halves = parse(signal, payload), parse(signal, payload)
    _halve(*halves, _LEVELS[signal])
    return [
        (encode(signal, half.SerializeToString(), encoding), items) for half in halves if (items := count_items(half))
    ]


def _halve(first: Any, second: Any, levels: tuple[str, ...]) -> None:
    """Cut two equal messages at the outermost list that has more than one entry."""
    if levels[0] == "data_points":
        kind = first.WhichOneof("data")
        first, second = getattr(first, kind), getattr(second, kind)
    front, back = getattr(first, levels[0]), getattr(second, levels[0])
    if len(front) == 1:
        _halve(front[0], back[0], levels[1:])
    else:
        middle = len(front) // 2
        del front[middle:], back[:middle]
