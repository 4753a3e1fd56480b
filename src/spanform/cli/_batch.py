"""Run the core over files, joining content that was sent as logs to its spans wherever in the input it stands."""

import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Final, NamedTuple

from spanform.calls.log_store import LogStore
from spanform.cli._settings import report_unused_rules
from spanform.cli._streams import progress_bar
from spanform.files.folders import file_size, list_files
from spanform.files.requests import NO_SPANS, BadLine, FileRequest, read_requests, split
from spanform.gists import GistMemory
from spanform.ledger.ledger import Judge, Ledger, Replay
from spanform.memo import remembering
from spanform.otlp.signals import Signal
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.reading.awaited import LOGGING_SCOPES
from spanform.reading.logs import JoinedLogs
from spanform.reading.request import ReadRequest
from spanform.settings import CoreSettings
from spanform.summaries import summarize_request

_MAX_TOGETHER: Final = 16  # requests


class Result(NamedTuple):
    """One request, serialized as protobuf."""

    signal: Signal
    payload: bytes
    spans: NormalizedRequest | None  # if it is a request of spans
    logs: JoinedLogs  # the records of its spans, which no policy has touched


class _Pending(NamedTuple):
    signal: Signal
    payload: bytes
    read: ReadRequest | None
    logs: JoinedLogs


class FileRun:
    """The processed requests of some files, in order. Iterating reports bad lines on standard error.

    Files are read twice, first for their logs. A pipe cannot be, so its requests flow until one has a span whose logs
    may still come; from there on they wait in a temporary file for the end of the input.
    """

    def __init__(
        self,
        paths: list[Path],
        settings: CoreSettings,
        *,
        progress: bool = True,
        ledger: Ledger | None = None,
        needs_spans: bool = True,
    ) -> None:
        self.bad_lines = 0
        self._paths = [file for path in paths for file in list_files(path)]
        self._settings = settings
        self._ledger = ledger or Ledger()
        self._used_rules: set[str | None] = set()
        self._gists = GistMemory()
        self._show_progress = progress
        self._needs_spans = needs_spans

    def __iter__(self) -> Iterator[Result]:
        """In a file the fuller twin can keep the tokens, even if a later request has it."""
        together: list[_Pending] = []
        has_spans = False
        for pending in self._read():
            has_spans |= pending.signal == "traces"
            together.append(pending)
            if len(together) == _MAX_TOGETHER or not _awaits_twin(together):
                yield from self._enter(together)
                together = []
        yield from self._enter(together)
        report_unused_rules(self._settings.prices, self._used_rules)
        if self._needs_spans and not (has_spans or self.bad_lines):
            self.bad_lines += 1
            print(f"spanform: {NO_SPANS}", file=sys.stderr)

    def _enter(self, requests: list[_Pending]) -> Iterator[Result]:
        ledger: Judge = self._ledger
        if len(requests) > 1:
            summaries = [summarize_request(each.read, self._settings) for each in requests if each.read]
            calls, others = (
                [span for each in summaries for span in each.calls],
                [span for each in summaries for span in each.others],
            )
            ledger = Replay(ledger.enter(calls, others))
        for signal, payload, read, logs in requests:
            spans = NormalizedRequest(read, self._settings, ledger, self._gists) if read else None
            for cause, count in spans.tally.causes.items() if spans else ():
                print(f"spanform: {count} span(s) not normalized: {cause}", file=sys.stderr)
            self._used_rules.update(spans.tally.price_rules if spans else ())
            yield Result(signal, payload, spans, logs)

    def _read(self) -> Iterator[_Pending]:
        pipes = [path for path in self._paths if file_size(path) is None]
        with (
            progress_bar("Normalizing", self._paths, self._show_progress) as on_read,
            closing(LogStore()) as store,
            tempfile.TemporaryFile() as waiting,
        ):
            store.add_pieces(piece for path in self._paths if path not in pipes for piece in split(path))
            held = 0
            for found in read_requests(*self._paths, on_read=on_read):
                if isinstance(found, BadLine):
                    self.bad_lines += 1
                    print(found, file=sys.stderr)
                    continue
                if pipes:
                    store.add(found.request)
                if not held and (result := self._process(found, store, may_wait=bool(pipes))):
                    yield result
                    continue
                pickle.dump(found, waiting)
                held += 1
            waiting.seek(0)
            for _ in range(held):
                yield from filter(None, [self._process(pickle.load(waiting), store, may_wait=False)])

    def _process(self, found: FileRequest, store: LogStore, may_wait: bool) -> _Pending | None:
        payload = found.request.SerializeToString()
        if found.signal != "traces":
            return _Pending(found.signal, payload, None, {})
        logs = store.lookup(found.request)
        with remembering():
            read = read_spans(payload, self._settings, logs, reread=True)
        if may_wait and (logs or _may_get_logs(read)):
            return None
        return _Pending(found.signal, payload, read, logs)


def _awaits_twin(requests: list[_Pending]) -> bool:
    """The span of a provider's SDK ends before that of the library which called it."""
    calls = [reading for each in requests if each.read for _, reading in each.read.spans if reading.is_model_call]
    sdk_end = max((call.span.end for call in calls if call.signs.traces_the_client), default=0)
    return sdk_end > max((call.span.end for call in calls if not call.signs.traces_the_client), default=0)


def _may_get_logs(read: ReadRequest) -> bool:
    """Logs can also add to a span that looks complete, such as its tool definitions."""
    return any(each.lacks_content or each.span.scope.name.startswith(LOGGING_SCOPES) for _, each in read.spans)
