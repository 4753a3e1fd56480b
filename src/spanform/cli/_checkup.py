"""The doctor's pass over files."""

import json
from pathlib import Path
from typing import Final, TextIO

from spanform.cli._batch import FileRun
from spanform.doctor.doctor import Doctor
from spanform.doctor.examine import examine
from spanform.doctor.findings import findings_of
from spanform.doctor.reasons import PassedOver, why_not_normalized
from spanform.ledger.entries import CALL, Entry
from spanform.ledger.groups import CallGroup
from spanform.ledger.ledger import Ledger
from spanform.outcomes import outcomes
from spanform.pipeline import NormalizedRequest
from spanform.policy import Policy
from spanform.settings import CoreSettings

_MAX_KINDS: Final = 200  # of spans that were passed over. Names with an id in them are all different


class _GroupingLedger(Ledger):
    """It keeps each span's group until that is taken."""

    def __init__(self) -> None:
        super().__init__()
        self.groups: dict[tuple[bytes, bytes], CallGroup] = {}

    def settle(self, tenant: bytes, entries: list[Entry]) -> list[CallGroup | None]:
        groups = super().settle(tenant, entries)
        pairs = zip(entries, groups, strict=True)
        self.groups |= {(entry.call.trace_id, entry.call.span_id): group for entry, group in pairs if group}
        return groups


class Checkup:
    def __init__(self, files: list[Path], settings: CoreSettings, policy: Policy, explain: bool) -> None:
        """Raises OSError."""
        self.spans = self.calls = 0
        self.passed_over: dict[PassedOver, int] = {}
        ledger, doctor = _GroupingLedger(), Doctor(clock=lambda: 0.0)  # in files, no twin comes too late
        run = FileRun(files, settings, ledger=ledger)
        for request in filter(None, (result.spans for result in run)):
            entries = [span.entry for span in request.spans]
            groups = [ledger.groups.pop((entry.call.trace_id, entry.call.span_id), None) for entry in entries]
            doctor.take(b"", examine(request), entries, groups)
            self.spans += request.span_count
            self.calls += sum(entry.is_call and bool(entry.adds & CALL) for entry in entries)
            if explain:
                self._explain(request, policy)
        self.findings = findings_of(doctor.cases(final=True), [policy])
        self.bad_lines = run.bad_lines

    def write_json(self, output: TextIO) -> None:
        print(json.dumps([finding.to_dict() for finding in self.findings], indent=2), file=output, flush=True)

    def _explain(self, request: NormalizedRequest, policy: Policy) -> None:
        for span, _, reading, _, failure in outcomes(request, policy):
            if reading is None:
                reason = why_not_normalized(span.attributes, failure, request.settings.covers(span.scope.service))
                kind = PassedOver(span.scope.service, span.name, reason)
                if kind not in self.passed_over and len(self.passed_over) >= _MAX_KINDS:
                    kind = PassedOver("", "other spans", "there are too many kinds to list")
                self.passed_over[kind] = self.passed_over.get(kind, 0) + 1
