"""From files to calls: scan the spans in parallel, sort them on disk, and run them through the ledger."""

import errno
import pickle
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Final

from spanform.calls.entering import model_calls
from spanform.calls.labels import with_allowed_labels
from spanform.calls.log_store import LogStore
from spanform.calls.model_call import ModelCall
from spanform.calls.processes import map_in_processes
from spanform.calls.scan import Scanner
from spanform.calls.span_store import SpanStore
from spanform.files.folders import file_size
from spanform.files.pieces import BadLine, Piece
from spanform.files.requests import reported, split
from spanform.policy import Policy
from spanform.settings import CoreSettings

_JOB_SIZE: Final = 2**19  # characters or bytes

_Pieces = Iterable[Piece | BadLine]


@dataclass
class FileCalls:
    """The calls in some files. Iterating raises OSError, and reads all the files before it yields the first call."""

    files: Sequence[Path]
    settings: CoreSettings
    policy: Policy
    on_problem: Callable[[str], object]  # told of each bad line, and of spans that could not be read
    with_conversations: bool = False
    processes: int = 1
    on_read: Callable[[int], object] | None = None
    spans: int = field(default=0, init=False)  # that were found

    def __iter__(self) -> Iterator[ModelCall]:
        settings = replace(self.settings, dimensions=tuple({*self.settings.dimensions, "user", "session"}))
        try:
            with closing(SpanStore()) as store:
                self._scan(settings, store)
                calls = model_calls(store, self.settings, self.with_conversations)
                yield from with_allowed_labels(calls, self.policy) if self.policy.restricts_content else calls
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, f"cannot use the temporary folder ({error}); TMPDIR names another") from error

    def _scan(self, settings: CoreSettings, store: SpanStore) -> None:
        causes: Counter[str] = Counter()
        with ExitStack() as stack:
            logs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="spanform-")), "logs")
            with closing(LogStore(logs)) as log_store:
                inputs = [self._after_logs(file, log_store, stack) for file in self.files]
            scanner = Scanner(settings, self.policy if self.with_conversations else None, logs)
            scanned = map_in_processes(scanner, _jobs(chain.from_iterable(inputs)), self.processes)
            for found in reported(chain.from_iterable(scanned)):
                if isinstance(found, BadLine):
                    self.on_problem(str(found))
                else:
                    store.add(found.rows)
                    self.spans += len(found.rows)
                    causes += found.causes
        for cause, count in causes.items():
            self.on_problem(f"spanform: left out {count} span(s) that could not be read: {cause}")

    def _after_logs(self, file: Path, logs: LogStore, stack: ExitStack) -> _Pieces:
        """Store the file's log records, and return its pieces. A pipe cannot be read again, so they wait on disk."""
        if file_size(file) is not None:
            logs.add_pieces(split(file))
            return split(file, self.on_read)
        waiting, count = stack.enter_context(tempfile.TemporaryFile()), 0  # noqa: SIM115
        for piece in split(file, self.on_read):
            logs.add_pieces([piece])
            pickle.dump(piece, waiting)
            count += 1
        waiting.seek(0)
        return (pickle.load(waiting) for _ in range(count))


def _jobs(pieces: _Pieces) -> Iterator[list[Piece | BadLine]]:
    job: list[Piece | BadLine] = []
    size = 0
    for piece in pieces:
        job.append(piece)
        size += len(piece.data if isinstance(piece, Piece) else piece.reason)
        if size >= _JOB_SIZE:
            yield job
            job, size = [], 0
    yield job
