"""Pieces of files reduced to rows for the span store. This is most of the work, and runs in other processes."""

import pickle
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spanform.calls.log_store import LogStore
from spanform.calls.span_store import SpanRow, call_row, ordinary_row
from spanform.files.pieces import BadLine, FileRequest, Piece
from spanform.files.requests import parse
from spanform.genai_span import GenAiSpan
from spanform.ledger.ledger import Ledger
from spanform.outcomes import allowed_readings
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.reading.request import ReadRequest
from spanform.settings import CoreSettings
from spanform.summaries import summarize_request

_Key = tuple[bytes, bytes, int, int]  # a span's ids and times


class ScannedRequest(NamedTuple):
    file: str
    rows: list[SpanRow]
    causes: Counter[str]  # of the spans that could not be read


@dataclass(frozen=True)
class Scanner:
    settings: CoreSettings
    conversations: Policy | None  # the policy that they pass, if they are wanted
    logs: Path

    def __call__(self, pieces: list[Piece | BadLine]) -> list[ScannedRequest | BadLine]:
        with closing(LogStore(self.logs)) as logs:
            parsed = (found for piece in pieces for found in parse(piece))
            return [found if isinstance(found, BadLine) else self._scan(found, logs) for found in parsed]

    def _scan(self, found: FileRequest, logs: LogStore) -> ScannedRequest:
        if found.signal != "traces":
            return ScannedRequest(found.file, [], Counter())
        read = read_spans(found.request.SerializeToString(), self.settings, logs.lookup(found.request), reread=True)
        spans, calls, others, failures = summarize_request(read, self.settings)
        causes = Counter(failure.cause for _, failure in failures)
        conversations = dict(self._conversations(read))
        rows = [call_row(call, conversations.get(_key(each))) for (_, each), call in zip(spans, calls, strict=True)]
        return ScannedRequest(found.file, [*rows, *map(ordinary_row, others)], causes)

    def _conversations(self, read: ReadRequest) -> Iterator[tuple[_Key, bytes]]:
        if self.conversations is None:
            return
        readings = [reading for _, reading in read.spans]
        if self.conversations.restricts_content:
            request = NormalizedRequest(read, self.settings, Ledger())
            readings = [reading for reading, _ in allowed_readings(request, self.conversations)]
        for reading in readings:
            if reading.is_model_call or reading.usage:
                messages = reading.messages("input") + reading.messages("output")
                yield _key(reading), pickle.dumps((messages, reading.tool_definitions))


def _key(reading: GenAiSpan) -> _Key:
    return reading.span.trace_id, reading.span.span_id, reading.span.start, reading.span.end
