"""Counting the ledger's entries."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final

from prometheus_client.core import Metric

from spanform import names
from spanform.ledger import entries
from spanform.ledger.dimensions import Values, attribute_of, label_name
from spanform.ledger.entries import Entry
from spanform.ledger.spend import Spend
from spanform.policy import Policy
from spanform.policy.labels import LabelRules
from spanform.service.accounting.exposition import metric_families
from spanform.service.accounting.series import OTHER, AllSeries, CallLabels, CallSeries

_FINISH_REASONS: Final = frozenset({"stop", "length", "tool_call", "content_filter", "compaction", "error", "unknown"})
_SERVICE: Final = "service.name"
_ERROR_TYPE: Final = "error.type"
_CALL_KEYS: Final = (_SERVICE, names.PROVIDER, names.RESPONSE_MODEL, names.REQUEST_MODEL, names.OPERATION)
_REMEMBERED_LABELS: Final = 16_384


class GenAiMetrics:
    def __init__(self, max_label_sets: int, max_label_length: int) -> None:
        self.dimensions: tuple[str, ...] = ()
        self._max_sets = max_label_sets
        self._max_length = max_label_length
        self._series = AllSeries(max_label_sets, 0)
        self._use(LabelRules((), max_label_length))

    def configure(self, dimensions: tuple[str, ...], policies: Sequence[Policy]) -> None:
        """What has been counted stays, under the labels that it would get now."""
        rules = LabelRules(policies, self._max_length)
        if (dimensions, rules.restrictions) == (self.dimensions, self._restrictions):
            return
        old, old_dimensions = self._series, self.dimensions
        self.dimensions, self._series = dimensions, AllSeries(self._max_sets, len(dimensions))
        self._use(rules)
        for labels, series in old.calls.items():
            errors, series.error_types = series.error_types, type(series.error_types)()
            for error_type, count in errors.items():
                series.count_errors(self._label(error_type, _ERROR_TYPE), count)
            self._of_call(*labels)[1].add(series)
        for (labels, values), spend in old.spend.items():
            self._spend(self._of_call(*labels)[0], dict(zip(old_dimensions, values, strict=True))).add(spend)
        for (service, name), tool in old.tools.items():
            into = self._series.of_tool(self._label(service, _SERVICE), self._label(name, names.TOOL_NAME))
            into.durations.add(tool.durations)
            into.errors += tool.errors

    def count(self, entry: Entry, values: Values) -> None:
        call, facts, adds = entry.call, entry.call.facts, entry.adds
        labels, series = self._of_call(call.service, facts.provider, facts.model, facts.request_model, facts.operation)
        self._spend(labels, values).add(Spend.of(entry))
        if adds & entries.CALL:
            seconds = max(call.end - call.start, 0) / 1e9
            series.durations.observe(seconds)
            if call.kind == "tool":
                tool = self._series.of_tool(
                    self._label(call.service, _SERVICE), self._label(facts.tool_name, names.TOOL_NAME)
                )
                tool.durations.observe(seconds)
                tool.errors += call.failed
        if adds & entries.ERROR:
            series.count_errors(self._label(facts.error_type, _ERROR_TYPE) or "unknown")
        if adds & entries.FIRST_CHUNK:
            series.first_chunks.observe(facts.first_chunk_seconds or 0.0)
        if adds & entries.TOOL_CALLS:
            series.tool_calls += call.tool_calls
        if adds & entries.FINISH_REASONS:
            for reason in call.finish_reasons:
                series.finish_reasons[reason if reason in _FINISH_REASONS else OTHER] += 1

    def collect(self) -> Iterator[Metric]:
        return metric_families(self._series, [label_name(name) for name in self.dimensions])

    def _use(self, rules: LabelRules) -> None:
        self._restrictions = rules.restrictions
        self._label = lru_cache(_REMEMBERED_LABELS)(rules.label)
        self._of_call = lru_cache(_REMEMBERED_LABELS)(self._find_call)

    def _find_call(self, *labels: str | None) -> tuple[CallLabels, CallSeries]:
        return self._series.of_call(CallLabels(*map(self._label, labels, _CALL_KEYS)))

    def _spend(self, labels: CallLabels, values: Values) -> Spend:
        cleaned = [self._label(values.get(name), attribute_of(name), is_name=False) for name in self.dimensions]
        return self._series.of_spend(labels, tuple(cleaned))
