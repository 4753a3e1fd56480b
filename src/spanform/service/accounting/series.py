"""The sums behind the GenAI metrics, with a bound on the series that users' spans can create."""

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from spanform.ledger.spend import Spend

BUCKETS: Final = tuple(0.01 * 2**step for step in range(14))  # those of `gen_ai.client.operation.duration`
OTHER: Final = "other"
_MAX_ERROR_TYPES: Final = 16  # for each set of labels


class CallLabels(NamedTuple):
    """Unknown is the empty string."""

    service: str
    provider: str
    model: str  # the one that answered, else the one that was asked for
    request_model: str
    operation: str


@dataclass(slots=True)
class Histogram:
    buckets: list[int] = field(default_factory=lambda: [0] * (len(BUCKETS) + 1))
    seconds: float = 0.0

    def observe(self, seconds: float) -> None:
        if 0 <= seconds < math.inf:
            self.buckets[bisect_left(BUCKETS, seconds)] += 1
            self.seconds += seconds

    def add(self, other: "Histogram") -> None:
        self.buckets = [ours + theirs for ours, theirs in zip(self.buckets, other.buckets, strict=True)]
        self.seconds += other.seconds


@dataclass(slots=True)
class CallSeries:
    """All that is not split by dimension."""

    durations: Histogram = field(default_factory=Histogram)
    first_chunks: Histogram = field(default_factory=Histogram)
    finish_reasons: Counter[str] = field(default_factory=Counter)
    error_types: Counter[str] = field(default_factory=Counter)
    tool_calls: int = 0

    def count_errors(self, error_type: str, errors: int = 1) -> None:
        has_room = error_type in self.error_types or len(self.error_types) < _MAX_ERROR_TYPES
        self.error_types[error_type if has_room else OTHER] += errors

    def add(self, other: "CallSeries") -> None:
        self.durations.add(other.durations)
        self.first_chunks.add(other.first_chunks)
        self.finish_reasons += other.finish_reasons
        self.tool_calls += other.tool_calls
        for error_type, errors in other.error_types.items():
            self.count_errors(error_type, errors)


@dataclass(slots=True)
class ToolSeries:
    durations: Histogram = field(default_factory=Histogram)
    errors: int = 0


class AllSeries:
    """The first `max_sets` sets of labels in each table get series of their own. Later ones share, so sums hold."""

    def __init__(self, max_sets: int, dimensions: int) -> None:
        self.calls: dict[CallLabels, CallSeries] = {}
        self.spend: dict[tuple[CallLabels, tuple[str, ...]], Spend] = {}
        self.tools: dict[tuple[str, str], ToolSeries] = {}  # by service and tool
        self._max_sets = max_sets
        self._values: list[set[str]] = [set() for _ in range(dimensions)]  # those that have had series

    def of_call(self, labels: CallLabels) -> tuple[CallLabels, CallSeries]:
        if labels not in self.calls and len(self.calls) >= self._max_sets:
            labels = CallLabels(*[OTHER] * len(labels))
        return labels, self.calls.get(labels) or self.calls.setdefault(labels, CallSeries())

    def of_tool(self, service: str, tool: str) -> ToolSeries:
        labels = (
            (service, tool) if (service, tool) in self.tools or len(self.tools) < self._max_sets else (OTHER, OTHER)
        )
        return self.tools.get(labels) or self.tools.setdefault(labels, ToolSeries())

    def of_spend(self, labels: CallLabels, values: tuple[str, ...]) -> Spend:
        """`labels` come from `of_call`, and never give way. The dimension with the most values is the first to."""
        if (labels, values) not in self.spend and len(self.spend) >= self._max_sets:
            by_values = sorted(range(len(values)), key=lambda position: -len(self._values[position]))
            for position in by_values:
                values = (*values[:position], OTHER, *values[position + 1 :])
                if (labels, values) in self.spend or len(self.spend) < 2 * self._max_sets:
                    break
        if (labels, values) not in self.spend:
            self.spend[labels, values] = Spend()
            for known, value in zip(self._values, values, strict=True):
                known.add(value)
        return self.spend[labels, values]
