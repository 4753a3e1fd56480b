"""Content that was sent as log records, kept on disk until its spans are read."""

import hashlib
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from spanform.files.pieces import BadLine, Piece
from spanform.files.requests import log_requests
from spanform.otlp.signals import Request
from spanform.reading.logs import JoinedLogs, content_records
from spanform.service.log_join.repeats import numbered


class LogStore:
    """Records by span. With a `path`, other processes can open the same store; without, it is a temporary one."""

    def __init__(self, path: Path | str = "") -> None:
        self._database = sqlite3.connect(path)
        self._database.executescript(
            """PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS records (span, digest, repeat, record, UNIQUE (span, digest, repeat))"""
        )

    def add_pieces(self, pieces: Iterable[Piece | BadLine]) -> None:
        with self._database:
            for request in log_requests(pieces):
                self.add(request)

    def add(self, request: Request) -> None:
        if isinstance(request, ExportLogsServiceRequest):
            rows = (
                (found.origin.key, hashlib.sha256(found.record).digest(), repeat, found.record)
                for found, repeat in numbered(content_records(request))
            )
            self._database.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", rows)

    def lookup(self, request: Request) -> JoinedLogs:
        if not isinstance(request, ExportTraceServiceRequest) or self._is_empty():
            return {}
        query = "SELECT record FROM records WHERE span = ? ORDER BY rowid"
        keys = (
            span.trace_id + span.span_id
            for resource in request.resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        )
        return {key: rows for key in keys if (rows := [row[0] for row in self._database.execute(query, (key,))])}

    def close(self) -> None:
        self._database.close()

    def _is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM records LIMIT 1").fetchall()
