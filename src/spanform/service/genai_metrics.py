"""Calls, tokens and cost as Prometheus metrics, with a bound on the series that users' spans can create."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Final

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from spanform.ledger.tally import CallKey, CallTotals, Tally

_BUCKETS: Final = tuple(0.01 * 2**step for step in range(14))  # those of `gen_ai.client.operation.duration`
_FINISH_REASONS: Final = frozenset({"stop", "length", "tool_call", "content_filter", "error", "unknown"})
_OTHER: Final = CallKey("other", "other", "other", "other")
_LABELS: Final = CallKey._fields

# A field of CallTotals, and its metric. The parts of a total are a metric of their own, so that a plain sum is right.
_PLAIN_COUNTERS: Final = (
    ("errors", "errors", "GenAI spans with an error status."),
    ("cost", "cost_usd", "Cost in US dollars."),
    ("unpriced", "unpriced_calls", "Calls with tokens whose model has no known price."),
    ("tool_calls", "tool_calls", "Tool calls that models asked for."),
)
_TOKEN_COUNTERS: Final = (
    ("tokens", ("input", "output"), "All input and all output tokens."),
    ("token_details", ("cache_read", "cache_write", "reasoning"), "Parts that are already inside the token totals."),
)
_SUMMED: Final = (
    *(name for name, _, _ in _PLAIN_COUNTERS),
    *(f"{kind}_tokens" for _, kinds, _ in _TOKEN_COUNTERS for kind in kinds),
)


@dataclass(slots=True)
class _Series:
    sums: dict[str, float] = field(default_factory=lambda: dict.fromkeys(_SUMMED, 0))
    finish_reasons: Counter[str] = field(default_factory=Counter)
    buckets: list[int] = field(default_factory=lambda: [0] * (len(_BUCKETS) + 1))
    seconds: float = 0.0

    def add(self, totals: CallTotals) -> None:
        for name in _SUMMED:
            if 0 < (amount := getattr(totals, name)) < math.inf:  # an emitter's own cost may be anything
                self.sums[name] += amount
        for reason in totals.finish_reasons:
            self.finish_reasons[reason if reason in _FINISH_REASONS else "other"] += 1
        for seconds in totals.durations:
            self.buckets[bisect_left(_BUCKETS, seconds)] += 1
            self.seconds += max(seconds, 0.0)


class GenAiMetrics(Collector):
    """The first `max_label_sets` combinations of service, provider, model and operation get series of their own."""

    def __init__(self, max_label_sets: int = 500, max_label_length: int = 128) -> None:
        self._max_label_sets = max_label_sets
        self._max_label_length = max_label_length
        self._series: dict[CallKey, _Series] = {}

    def record(self, tally: Tally) -> None:
        """Count a request. Call it when the request is acknowledged, so that a retried one counts once."""
        for key, totals in tally.calls.items():
            (self._series.get(key) or self._series_for(key)).add(totals)

    def _series_for(self, key: CallKey) -> _Series:
        key = CallKey(*(value[: self._max_label_length] for value in key))
        if key not in self._series and len(self._series) >= self._max_label_sets:
            key = _OTHER
        if key not in self._series:
            self._series[key] = _Series()
        return self._series[key]

    def collect(self) -> Iterator[Metric]:
        every = list(self._series.items())
        calls = _counter("calls", "GenAI spans, twins left out.")
        reasons = _counter("finish_reasons", "Answers, by why the model stopped.", "reason")
        durations = HistogramMetricFamily(
            "spanform_genai_call_duration_seconds", "Duration of GenAI spans.", labels=_LABELS
        )
        bounds = [*map(str, _BUCKETS), "+Inf"]
        for key, series in every:
            calls.add_metric(key, sum(series.buckets))
            for reason, count in series.finish_reasons.items():
                reasons.add_metric((*key, reason), count)
            durations.add_metric(key, list(zip(bounds, accumulate(series.buckets), strict=True)), series.seconds)
        yield from (calls, reasons, durations)

        for summed, name, meaning in _PLAIN_COUNTERS:
            counter = _counter(name, meaning)
            for key, series in every:
                counter.add_metric(key, series.sums[summed])
            yield counter
        for name, kinds, meaning in _TOKEN_COUNTERS:
            counter = _counter(name, meaning, "type")
            for key, series in every:
                for kind in kinds:
                    counter.add_metric((*key, kind), series.sums[f"{kind}_tokens"])
            yield counter


def _counter(name: str, meaning: str, *more_labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"spanform_genai_{name}", meaning, labels=(*_LABELS, *more_labels))
