"""Reading the GenAI spans of one request. A span that cannot be read, for any reason, costs only itself."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from google.protobuf.message import DecodeError

from spanform import names
from spanform.diagnosis import describe
from spanform.dialects.core.wrappers import may_be_spoken
from spanform.genai_span import GenAiSpan
from spanform.otlp.span import Span
from spanform.otlp.utf8 import parse_replacing
from spanform.otlp.wire import InvalidTextError, Selected, TraceRequest
from spanform.reading.awaited import AwaitedLogs
from spanform.reading.history import read_in_history
from spanform.reading.logs import JoinedLogs, as_events
from spanform.reading.registry import Registry
from spanform.reading.span import PastLimitError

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
    payload: bytes,
    registry: Registry,
    logs: JoinedLogs,
    covers: Callable[[str], bool],
    reread: bool,
    awaited: AwaitedLogs | None = None,
) -> ReadRequest:
    """`covers` tells the services to read. Our standard output is left out unless `reread`.

    Raises DecodeError, and LacksContentError if there are `awaited` logs that have not come.
    """

    def read_all(wire: TraceRequest) -> ReadRequest:
        read = ReadRequest(wire)
        found = wire.select(registry.scopes.match_any, registry.keys.match_any, registry.events.match_any, logs)
        groups = awaited.doubtful_first(wire, found, logs) if awaited else [found]
        for group in groups:
            _read_into(read, group, registry, logs, covers, reread)
            if awaited:
                awaited.check(wire, read.spans)
        if len(groups) > 1:
            read.spans.sort(key=lambda span: span[0].position)
        wire.shrink()
        return read

    read = read_all(TraceRequest(payload))
    if read.has_invalid_text:
        with suppress(DecodeError):
            return read_all(TraceRequest(parse_replacing("traces", payload).SerializeToString()))
    return read


def _read_into(
    read: ReadRequest,
    spans: list[Selected],
    registry: Registry,
    logs: JoinedLogs,
    covers: Callable[[str], bool],
    reread: bool,
) -> None:
    wire = read.wire
    for selected in spans:
        try:
            keys = selected.attribute_keys
            is_wanted = reread or names.SOURCE not in keys or names.CONVENTIONS in keys
            if is_wanted and _may_be_genai(wire, selected, registry, logs) and covers(wire.scope(selected).service):
                reading = read_in_history(_load(wire, selected, logs), registry)
                if reading.is_genai:
                    read.spans.append((selected, reading))
        except Exception as error:
            read.failures.append((selected, SpanFailure.of(error)))
            read.has_invalid_text |= isinstance(error, (InvalidTextError, UnicodeDecodeError, DecodeError))


def _may_be_genai(wire: TraceRequest, selected: Selected, registry: Registry, logs: JoinedLogs) -> bool:
    """A span that only has an attribute with a likely name is not built unless its bytes are promising too."""
    if registry.has_sign(selected.attribute_keys) or selected.key in logs:
        return True
    if registry.scopes.match(wire.scope(selected).name) or selected.columns.HasField("events"):
        return True
    return may_be_spoken(b"".join(selected.columns.attributes.values).decode("latin-1"))


def _load(wire: TraceRequest, selected: Selected, logs: JoinedLogs) -> Span:
    too_large = len(wire.payload) > MAX_SPAN_BYTES and wire.size(selected) > MAX_SPAN_BYTES
    if too_large or len(selected.attribute_keys) > MAX_ATTRIBUTES:
        raise PastLimitError
    span = wire.read(selected)
    if (records := logs.get(selected.key)) is not None:
        span.logs, span.expects_logs = as_events(records), True
    return span
