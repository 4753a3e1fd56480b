"""Run the core over files, joining content that was sent as logs to its spans wherever in the input it stands."""

import hashlib
import pickle
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from rich.console import Console
from rich.progress import Progress

from spanform.cli._streams import file_size
from spanform.files.requests import BadLine, FileRequest, open_input, parse_lines, read_requests
from spanform.ledger.ledger import Ledger
from spanform.otlp.signals import Request, Signal
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.reading.logs import JoinedLogs, content_records
from spanform.reading.request import ReadRequest
from spanform.service.log_join.repeats import LOGGING_SCOPES, numbered
from spanform.settings import CoreSettings


class Result(NamedTuple):
    """One request, serialized as protobuf."""

    signal: Signal
    payload: bytes
    spans: NormalizedRequest | None  # if it is a request of spans
    logs: JoinedLogs  # the records of its spans, which no policy has touched


class FileRun:
    """The processed requests of some files, in order. Iterating reports bad lines on standard error.

    Files are read twice, first for their logs. A pipe cannot be, so its requests flow until one has a span whose logs
    may still come; from there on they wait in a temporary file for the end of the input.
    """

    def __init__(self, paths: list[Path], settings: CoreSettings, *, progress: bool = True) -> None:
        self.bad_lines = 0
        self._paths = paths
        self._settings = settings
        self._ledger = Ledger()
        self._show_progress = progress and sys.stderr.isatty()

    def __iter__(self) -> Iterator[Result]:
        sizes = {path: file_size(path) for path in self._paths}
        pipes = [path for path, size in sizes.items() if size is None]
        progress = Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not self._show_progress
        )
        with progress, closing(_LogStore()) as store, tempfile.TemporaryFile() as waiting:
            task = progress.add_task("Normalizing", total=None if pipes else sum(sizes[p] or 0 for p in self._paths))
            for path in sizes:
                if path not in pipes and _mentions_logs(path):
                    for found in read_requests(path):
                        if isinstance(found, FileRequest):
                            store.add(found.request)

            def lines(path: Path) -> Iterator[bytes]:
                with open_input(path) as file:
                    for line in file:
                        progress.advance(task, len(line))
                        yield line

            held = 0
            for path in self._paths:
                for found in parse_lines(lines(path), path):
                    if isinstance(found, BadLine):
                        self.bad_lines += 1
                        print(found, file=sys.stderr)
                        continue
                    if path in pipes:
                        store.add(found.request)
                    if not held and (result := self._process(found, store, may_wait=bool(pipes))):
                        yield result
                        continue
                    pickle.dump(found, waiting)
                    held += 1
            waiting.seek(0)
            for _ in range(held):
                yield from filter(None, [self._process(pickle.load(waiting), store, may_wait=False)])

    def _process(self, found: FileRequest, store: "_LogStore", may_wait: bool) -> Result | None:
        payload = found.request.SerializeToString()
        if found.signal != "traces":
            return Result(found.signal, payload, None, {})
        logs = store.lookup(found.request)
        read = read_spans(payload, self._settings, logs, reread=True)
        if may_wait and (logs or _may_get_logs(read)):
            return None
        spans = NormalizedRequest(read, self._settings, self._ledger)
        for cause, count in spans.tally.causes.items():
            print(f"spanform: {count} span(s) not normalized: {cause}", file=sys.stderr)
        return Result(found.signal, payload, spans, logs)


def _may_get_logs(read: ReadRequest) -> bool:
    """Logs can also add to a span that looks complete, such as its tool definitions."""
    return any(each.lacks_content or each.span.scope.name.startswith(LOGGING_SCOPES) for _, each in read.spans)


def _mentions_logs(path: Path) -> bool:
    """A quick look that saves parsing a file of spans twice."""
    with path.open("rb") as lines:
        return any(b'"resourceLogs"' in line or b'"resource_logs"' in line for line in lines)


class _LogStore:
    """Content records by span, in a temporary database that spills to disk."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE records (span, digest, repeat, record, UNIQUE (span, digest, repeat))")

    def add(self, request: Request) -> None:
        if isinstance(request, ExportLogsServiceRequest):
            rows = (
                (found.origin.key, hashlib.sha256(found.record).digest(), repeat, found.record)
                for found, repeat in numbered(content_records(request))
            )
            self._database.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)", rows)

    def lookup(self, request: Request) -> JoinedLogs:
        if not isinstance(request, ExportTraceServiceRequest) or not self._database.total_changes:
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
