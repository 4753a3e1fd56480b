"""Reading the GenAI spans of one request. A span that cannot be read, for any reason, costs only itself."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from google.protobuf.message import DecodeError

from spanform import names
from spanform.diagnosis import describe
from spanform.genai_span import GenAiSpan
from spanform.otlp.span import Span
from spanform.otlp.utf8 import parse_replacing
from spanform.otlp.wire import InvalidTextError, Selected, TraceRequest
from spanform.reading.logs import JoinedLogs, as_event
from spanform.reading.registry import Registry
from spanform.reading.span import PastLimitError, read_span

MAX_SPAN_BYTES: Final = 64 * 1024 * 1024
MAX_ATTRIBUTES: Final = 100_000


class SpanFailure(NamedTuple):
    reason: str  # `error` or `limit`
    cause: str  # the exception's type and place

    @classmethod
    def of(cls, error: Exception) -> "SpanFailure":
        return cls("limit" if isinstance(error, (PastLimitError, RecursionError)) else "error", describe(error))


@dataclass(slots=True)
class ReadRequest:
    wire: TraceRequest
    spans: list[tuple[Selected, GenAiSpan]] = field(default_factory=list)
    failures: list[tuple[Selected, SpanFailure]] = field(default_factory=list)
    has_invalid_text: bool = False


def read_request(
    payload: bytes, registry: Registry, logs: JoinedLogs, covers: Callable[[str], bool], reread: bool
) -> ReadRequest:
    """`covers` tells the services to read. Our own output is left out unless `reread`. Raises DecodeError."""
    read = _read(TraceRequest(payload), registry, logs, covers, reread)
    if read.has_invalid_text:
        with suppress(DecodeError):
            valid = parse_replacing("traces", payload).SerializeToString()
            return _read(TraceRequest(valid), registry, logs, covers, reread)
    return read


def _read(
    wire: TraceRequest, registry: Registry, logs: JoinedLogs, covers: Callable[[str], bool], reread: bool
) -> ReadRequest:
    read = ReadRequest(wire)
    for selected in wire.select(registry.scopes.match_any, registry.keys.match_any, registry.events.match_any, logs):
        try:
            if (reread or names.SOURCE not in selected.attribute_keys) and covers(wire.scope(selected).service):
                reading = read_span(_load(wire, selected, logs), registry)
                if reading.is_genai:
                    read.spans.append((selected, reading))
        except Exception as error:
            read.failures.append((selected, SpanFailure.of(error)))
            read.has_invalid_text |= isinstance(error, (InvalidTextError, UnicodeDecodeError, DecodeError))
    return read


def _load(wire: TraceRequest, selected: Selected, logs: JoinedLogs) -> Span:
    too_large = len(wire.payload) > MAX_SPAN_BYTES and wire.size(selected) > MAX_SPAN_BYTES
    if too_large or len(selected.attribute_keys) > MAX_ATTRIBUTES:
        raise PastLimitError
    span = wire.read(selected)
    if records := logs.get(selected.key):
        span.logs = [as_event(record) for record in records]
    return span
