"""The GenAI series as Prometheus metrics."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Final

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from spanform.service.accounting.series import BUCKETS, AllSeries, CallLabels, Histogram

_BOUNDS: Final = [*map(str, BUCKETS), "+Inf"]
# A field of Spend, and its metric.
_SPEND: Final = (
    ("calls", "calls", "GenAI spans, with the twins of one call counted once."),
    ("errors", "errors", "Those of them that failed."),
    ("cost", "cost_usd", "Cost in US dollars."),
    ("unpriced", "unpriced_calls", "Calls with tokens whose model has no known price."),
    ("without_usage", "calls_without_usage", "Successful model calls whose tokens were not recorded."),
)
# The parts of a total are a metric of their own, so that a plain sum is right.
_TOKENS: Final = (
    ("tokens", ("input", "output"), "All input and all output tokens."),
    ("token_details", ("cache_read", "cache_write", "reasoning"), "Parts that are already inside the token totals."),
)

_Labels = Sequence[str]


def metric_families(series: AllSeries, dimensions: _Labels) -> Iterator[Metric]:
    """`dimensions` are label names."""
    names = (*CallLabels._fields, *dimensions)
    spends = [((*labels, *values), spend) for (labels, values), spend in series.spend.items()]
    for field, name, meaning in _SPEND:
        yield _counter(name, meaning, names, [(labels, getattr(spend, field)) for labels, spend in spends])
    for name, kinds, meaning in _TOKENS:
        counts = [((*labels, kind), getattr(spend, kind)) for labels, spend in spends for kind in kinds]
        yield _counter(name, meaning, (*names, "type"), counts)

    names, calls = CallLabels._fields, series.calls.items()
    yield _counter("tool_calls", "Tool calls that models asked for.", names, [(k, s.tool_calls) for k, s in calls])
    reasons = [((*labels, reason), count) for labels, each in calls for reason, count in each.finish_reasons.items()]
    yield _counter("finish_reasons", "Answers, by why the model stopped.", (*names, "reason"), reasons)
    errors = [((*labels, kind), count) for labels, each in calls for kind, count in each.error_types.items()]
    yield _counter("error_types", "Failures, by their type.", (*names, "error_type"), errors)
    yield _histogram("call_duration", "Duration of GenAI spans.", names, [(k, s.durations) for k, s in calls])
    streamed = [(labels, each.first_chunks) for labels, each in calls if any(each.first_chunks.buckets)]
    yield _histogram("time_to_first_chunk", "Time until a streamed answer began.", names, streamed)

    names, tools = ("service", "tool"), series.tools.items()
    yield _counter("tool_runs", "Tools that were run.", names, [(k, sum(s.durations.buckets)) for k, s in tools])
    yield _counter("tool_errors", "Those of them that failed.", names, [(k, s.errors) for k, s in tools])
    yield _histogram("tool_duration", "Duration of tools.", names, [(k, s.durations) for k, s in tools])


def _counter(name: str, meaning: str, names: _Labels, samples: Iterable[tuple[_Labels, float]]) -> Metric:
    family = CounterMetricFamily(f"spanform_genai_{name}", meaning, labels=names)
    for labels, value in samples:
        family.add_metric(labels, value)
    return family


def _histogram(name: str, meaning: str, names: _Labels, samples: Iterable[tuple[_Labels, Histogram]]) -> Metric:
    family = HistogramMetricFamily(f"spanform_genai_{name}_seconds", meaning, labels=names)
    for labels, histogram in samples:
        family.add_metric(labels, list(zip(_BOUNDS, accumulate(histogram.buckets), strict=True)), histogram.seconds)
    return family
