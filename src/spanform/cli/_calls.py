"""The calls in a command's files."""

import signal
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from spanform.calls.files import FileCalls
from spanform.calls.model_call import ModelCall
from spanform.calls.processes import collect_garbage_rarely
from spanform.cli._settings import report_unused_rules
from spanform.cli._streams import progress_bar, readable_files
from spanform.files.requests import NO_SPANS
from spanform.policy import Policy
from spanform.service.workers.cpus import usable_cpus
from spanform.settings import CoreSettings


class CallRun:
    """Iterating reports problems on standard error."""

    def __init__(
        self, paths: list[Path], settings: CoreSettings, policy: Policy, conversations: bool, workers: int | None = None
    ) -> None:
        self.problems = 0
        files = readable_files(paths)
        self._calls = FileCalls(files, settings, policy, self._report, conversations, workers or usable_cpus())

    def __iter__(self) -> Iterator[ModelCall]:
        collect_garbage_rarely()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the temporary files are removed
        with progress_bar("Reading", self._calls.files) as self._calls.on_read:
            calls = iter(self._calls)
            first = list(islice(calls, 1))  # all files are read for it, and the bar must be gone before any output
        used_rules = set()
        for call in chain(first, calls):
            used_rules.add(call.price_rule)
            yield call
        report_unused_rules(self._calls.settings.prices, used_rules)
        if not (self._calls.spans or self.problems):
            self._report(f"spanform: {NO_SPANS}")

    def _report(self, problem: str) -> None:
        self.problems += 1
        print(problem, file=sys.stderr)
