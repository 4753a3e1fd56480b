"""Finding out, before much work is spent on a request, that some of its spans should wait for their log records."""

from typing import Final, NamedTuple

from google.protobuf.message import DecodeError

from spanform.emitters.precedence import EMITTERS
from spanform.genai_span import GenAiSpan
from spanform.otlp.wire import InvalidTextError, Selected, TraceRequest
from spanform.reading.logs import JoinedLogs, SpanOrigin

# How the scopes begin whose instrumentations can put content in log records. Others are learned from their records.
LOGGING_SCOPES: Final = tuple(prefix for emitter in EMITTERS for prefix in emitter.logging_scopes)


class Lacking(NamedTuple):
    spans: list[SpanOrigin]
    out_of: int  # the request's spans


class LacksContentError(Exception):
    def __init__(self, lacking: Lacking) -> None:
        self.lacking = lacking


class AwaitedLogs(NamedTuple):
    """Whose records are worth waiting for: spans that have some already, the known scopes, and these."""

    more_scopes: tuple[str, ...] = ()

    def covers(self, scope: str) -> bool:
        return scope.startswith(LOGGING_SCOPES) or scope in self.more_scopes

    def doubtful_first(self, wire: TraceRequest, spans: list[Selected], logs: JoinedLogs) -> list[list[Selected]]:
        """The groups to read the spans in, so that while records are late, only their own spans are read again."""
        doubtful: list[Selected] = []
        others: list[Selected] = []
        for selected in spans:
            (doubtful if self._is_doubtful(wire, selected, logs) else others).append(selected)
        return [group for group in (doubtful, others) if group]

    def check(self, wire: TraceRequest, spans: list[tuple[Selected, GenAiSpan]]) -> None:
        """Raises LacksContentError. A span that only repeats another is not waited for."""
        lacking = [
            SpanOrigin(selected.key, reading.span.scope.service, reading.span.scope.name)
            for selected, reading in spans
            if reading.lacks_content
            and not reading.signs.duplicate_of
            and (reading.span.logs or self.covers(reading.span.scope.name))
        ]
        if lacking:
            raise LacksContentError(Lacking(lacking, wire.span_count()))

    def _is_doubtful(self, wire: TraceRequest, selected: Selected, logs: JoinedLogs) -> bool:
        """Only a guess, made without reading: an answer's last record comes last, and names a finish reason."""
        if records := logs.get(selected.key):
            return b"finish_reason" not in records[-1]
        try:
            return self.covers(wire.scope(selected).name)
        except (InvalidTextError, UnicodeDecodeError, DecodeError):  # which reading the span will deal with
            return False
