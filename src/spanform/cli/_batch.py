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
from spanform.ledger.tally import Tally
from spanform.otlp.signals import Request, Signal
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.reading.logs import JoinedLogs, content_records
from spanform.service.log_join.repeats import LOGGING_SCOPES, numbered
from spanform.settings import CoreSettings


class Result(NamedTuple):
    """One request, serialized as protobuf."""

    signal: Signal
    before: bytes
    after: bytes
    logs: JoinedLogs  # the records of its spans, which no policy has touched
    tally: Tally


class Batch:
    """The processed requests of some files, in order. Iterating reports bad lines on standard error.

    Files are read twice, first for their logs. A pipe cannot be, so its requests flow until one has a span whose logs
    may still come; from there on they wait in a temporary file for the end of the input.
    """

    def __init__(self, paths: list[Path], settings: CoreSettings, policy: Policy, *, progress: bool = True) -> None:
        self.bad_lines = 0
        self._paths = paths
        self._settings = settings
        self._policy = policy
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
                    if not held:
                        result = self._process(found, store)
                        if not (pipes and _may_get_logs(found.request, result)):
                            yield result
                            continue
                    pickle.dump(found, waiting)
                    held += 1
            waiting.seek(0)
            for _ in range(held):
                yield self._process(pickle.load(waiting), store)

    def _process(self, found: FileRequest, store: "_LogStore") -> Result:
        before = found.request.SerializeToString()
        logs = store.lookup(found.request)
        processed = process(found.signal, before, self._settings, [self._policy], logs)
        return Result(found.signal, before, processed.outputs[0].payload, logs, processed.tally)


def _may_get_logs(request: Request, result: Result) -> bool:
    """Logs can also add to a span that looks complete, such as its tool definitions."""
    if not isinstance(request, ExportTraceServiceRequest):
        return False
    scopes = (scope.scope.name for resource in request.resource_spans for scope in resource.scope_spans)
    return bool(result.tally.lacking or result.logs) or any(name.startswith(LOGGING_SCOPES) for name in scopes)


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
