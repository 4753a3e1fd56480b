"""Run the core over files, joining content that was sent as logs to its spans wherever in the input it stands."""

import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from spanform.calls.log_store import LogStore
from spanform.cli._streams import progress_bar
from spanform.files.folders import file_size, list_files
from spanform.files.requests import BadLine, FileRequest, read_requests
from spanform.ledger.ledger import Ledger
from spanform.otlp.signals import Signal
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.reading.awaited import LOGGING_SCOPES
from spanform.reading.logs import JoinedLogs
from spanform.reading.request import ReadRequest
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
        self._paths = [file for path in paths for file in list_files(path)]
        self._settings = settings
        self._ledger = Ledger()
        self._show_progress = progress

    def __iter__(self) -> Iterator[Result]:
        pipes = [path for path in self._paths if file_size(path) is None]
        with (
            progress_bar("Normalizing", self._paths, self._show_progress) as on_read,
            closing(LogStore()) as store,
            tempfile.TemporaryFile() as waiting,
        ):
            store.add_files(path for path in self._paths if path not in pipes)
            held = 0
            for path in self._paths:
                for found in read_requests(path, on_read):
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

    def _process(self, found: FileRequest, store: LogStore, may_wait: bool) -> Result | None:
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
