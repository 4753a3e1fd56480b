"""Summaries of spans on disk. Whatever the order of the files, they come back by time, each once, with their roots."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Final

from spanform.ledger.calls import CallSummary, OrdinarySpan
from spanform.model import Message, ToolDefinition

# Trace id and span id, start and end in microseconds, whether it was normalized, parent id, and three pickles.
SpanRow = tuple[bytes | None, int, int, bool, bytes, bytes | None, bytes | None, bytes | None]

_SCHEMA: Final = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -32000;
    CREATE TABLE spans (key, start, end, is_normalized, parent_id, dimensions, summary, conversation)
"""
# Of two copies the raw one wins, since no policy has touched it. Tempo and Jaeger round their copies' start and length.
_SORTING: Final = """
    CREATE INDEX by_key ON spans (key, start, end, is_normalized, parent_id, dimensions);
    CREATE TABLE sorted AS SELECT rowid AS id FROM spans AS span WHERE summary NOT NULL AND NOT EXISTS (
        SELECT 1 FROM spans AS copy WHERE copy.key = span.key AND copy.summary NOT NULL
        AND copy.start BETWEEN span.start - 1000 AND span.start + 1000
        AND copy.end BETWEEN span.end - 2000 AND span.end + 2000
        AND (copy.is_normalized, copy.rowid) < (span.is_normalized, span.rowid)
    ) ORDER BY end, start DESC, key
"""


def call_row(call: CallSummary, conversation: bytes | None) -> SpanRow:
    times, is_normalized = (call.start // 1000, call.end // 1000), call.signs.earlier_verdict is not None
    return _key(call), *times, is_normalized, call.parent_id, _dimensions(call), pickle.dumps(call), conversation


def ordinary_row(span: OrdinarySpan) -> SpanRow:
    return _key(span), 0, 0, False, span.parent_id, _dimensions(span), None, None


class SpanStore:
    """A temporary database, which spills to disk and has no name there."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def add(self, rows: Iterable[SpanRow]) -> None:
        self._database.executemany("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def by_end(self) -> Iterator[tuple[int, CallSummary]]:
        """Each GenAI span and its number here, in the order in which they ended. Call it once, after the last `add`."""
        self._database.executescript(_SORTING)
        query = "SELECT id, summary FROM sorted CROSS JOIN spans ON spans.rowid = id ORDER BY sorted.rowid"
        return ((number, pickle.loads(summary)) for number, summary in self._database.execute(query))

    def ancestors(self, calls: list[CallSummary]) -> list[OrdinarySpan]:
        """All the spans above these, however much later they ended."""
        query = "SELECT parent_id, dimensions FROM spans WHERE key = ? LIMIT 1"
        seen = {(call.trace_id, call.span_id) for call in calls}
        ancestors = []
        for call in calls:
            trace_id, span_id = call.trace_id, call.parent_id
            while span_id and (trace_id, span_id) not in seen:
                seen.add((trace_id, span_id))
                for parent_id, values in self._database.execute(query, (trace_id + span_id,)).fetchall():
                    ancestors.append(OrdinarySpan(trace_id, span_id, parent_id, pickle.loads(values) if values else {}))
                    span_id = parent_id
        return ancestors

    def conversation(self, number: int) -> tuple[list[Message], list[ToolDefinition]]:
        [(stored,)] = self._database.execute("SELECT conversation FROM spans WHERE rowid = ?", (number,))
        return pickle.loads(stored) if stored else ([], [])

    def close(self) -> None:
        self._database.close()


def _key(span: CallSummary | OrdinarySpan) -> bytes | None:
    return span.trace_id + span.span_id if span.span_id else None


def _dimensions(span: CallSummary | OrdinarySpan) -> bytes | None:
    return pickle.dumps(span.dimensions) if span.dimensions else None
