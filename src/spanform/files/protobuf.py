"""OTLP protobuf: one bare request, or the Collector's file of requests that each follow their length."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import IO, Any, Final

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from spanform.files.compressed import UNPACK_ERRORS, ZSTD, unpacked
from spanform.files.pieces import MAX_PIECE, TOO_LARGE, BadLine, Piece
from spanform.otlp.signals import Request, Signal
from spanform.otlp.utf8 import parse_replacing

# Four bytes of length, then protobuf, JSON, or either as zstd: with `compression`, each request is packed alone.
_PREFIXED: Final = re.compile(rb"(\0{4})*[\0-\x08]...(\n|\{|" + re.escape(ZSTD) + rb")", re.DOTALL)


def is_bare(head: bytes) -> bool:
    """A request's first byte is also a line break, but no text has the tag of its second fields."""
    return head.startswith(b"\n") and b"\x12" in head


def is_prefixed(head: bytes) -> bool:
    return bool(_PREFIXED.match(head))


def split_bare(stream: IO[bytes], file: str) -> Iterator[Piece | BadLine]:
    data = stream.read(MAX_PIECE + 1)
    yield Piece(file, 1, data) if len(data) <= MAX_PIECE else BadLine(file, 1, TOO_LARGE)


def split_prefixed(stream: IO[bytes], file: str) -> Iterator[Piece | BadLine]:
    for number in count(1):
        if not (prefix := stream.read(4)):
            return
        size = int.from_bytes(prefix)
        if size > MAX_PIECE:
            yield BadLine(file, number, TOO_LARGE)
            return
        data = stream.read(size)
        if len(prefix) < 4 or len(data) < size:
            yield BadLine(file, number, "the file ends inside this request")
            return
        yield _unpack(Piece(file, number, data), data)


def _unpack(piece: Piece, data: bytes) -> Piece | BadLine:
    try:
        data = unpacked(io.BytesIO(data))[0].read(MAX_PIECE + 1) if data.startswith(ZSTD) else data
    except UNPACK_ERRORS:
        return BadLine(piece.file, piece.line, "not valid zstd")
    if len(data) > MAX_PIECE:
        return BadLine(piece.file, piece.line, "a request of more than 1 GiB")
    return piece._replace(data=data.decode(errors="surrogateescape") if data.startswith(b"{") else data)


def parse(data: bytes) -> Iterator[tuple[Signal, Request]]:
    """The request, unless it is empty. Raises ValueError.

    Nothing marks its signal, and one often parses as another, so its first item must make sense.
    """
    is_empty = False
    for signal, (levels, fits) in _SIGNALS.items():
        try:
            request = parse_replacing(signal, data)
        except DecodeError:
            continue
        first = next(_items(request, levels), None)
        if first is not None and fits(first):
            yield signal, request
            return
        is_empty = is_empty or (first is None and not len(UnknownFieldSet(request)))
    if not is_empty:
        raise ValueError("not an OTLP request in protobuf, or one that was cut off")


def _items(message: Any, levels: tuple[str, ...]) -> Iterator[Any]:
    for inner in getattr(message, levels[0]):
        yield from _items(inner, levels[1:]) if levels[1:] else [inner]


def _is_span(span: Any) -> bool:
    has_ids = (len(span.trace_id), len(span.span_id)) == (16, 8)
    return bool(span.start_time_unix_nano) or (has_ids and not len(UnknownFieldSet(span)))


def _is_metric(metric: Any) -> bool:
    return bool(metric.name and metric.WhichOneof("data"))


def _is_log_record(record: Any) -> bool:
    return bool(record.time_unix_nano or record.observed_time_unix_nano or record.event_name or record.HasField("body"))


_SIGNALS: Final[dict[Signal, tuple[tuple[str, ...], Callable[[Any], bool]]]] = {
    "traces": (("resource_spans", "scope_spans", "spans"), _is_span),
    "metrics": (("resource_metrics", "scope_metrics", "metrics"), _is_metric),
    "logs": (("resource_logs", "scope_logs", "log_records"), _is_log_record),
}
