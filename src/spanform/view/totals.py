"""Spend added up by model, service or a configured dimension, and over time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Final, TypeVar

from spanform.jsontext import JsonObject
from spanform.ledger.spend import Spend, total
from spanform.view.spans import SpanView
from spanform.view.traces import Trace

_PERIODS: Final = [timedelta(minutes=each) for each in (1, 5, 15, 60, 180, 360, 1440, 7 * 1440)]
_MOST_PERIODS: Final = 32
_A_MONDAY: Final = datetime(1970, 1, 5)

_Group = TypeVar("_Group", bound=Hashable)


def labels(span: SpanView) -> dict[str, str]:
    """What totals can be split by. Unknown is the empty string."""
    return {"model": span.model, "service": span.service} | span.dimensions


def dimensions_of(traces: Iterable[Trace]) -> list[str]:
    return list({name: None for trace in traces for span in trace.spans if span.spend for name in labels(span)})


def spend_by(traces: Iterable[Trace], dimension: str) -> dict[str, Spend]:
    """Dearest first."""
    totals = _added_up(traces, lambda span: labels(span).get(dimension, ""))
    return dict(sorted(totals.items(), key=lambda entry: (-entry[1].cost, -entry[1].tokens)))


def spend_over_time(traces: Iterable[Trace]) -> dict[datetime, Spend]:
    """By the local time at which each period begins, in the shortest periods that are few enough."""
    by_time = _added_up(traces, lambda span: datetime.fromtimestamp(span.start // 10**9))
    if not by_time:
        return {}
    length = max(by_time) - min(by_time)
    weeks = _PERIODS[-1] * (length // _PERIODS[-1] // _MOST_PERIODS + 1)
    period = next((each for each in _PERIODS if length / each < _MOST_PERIODS), weeks)
    first = min(by_time) - (min(by_time) - _A_MONDAY) % period
    periods = [Spend() for _ in range((max(by_time) - first) // period + 1)]
    for time, spend in by_time.items():
        periods[(time - first) // period].add(spend)
    return {first + number * period: spend for number, spend in enumerate(periods)}


def spend_entries(trace: Trace) -> list[JsonObject]:
    """The trace's spend by second and labels, which the page adds up for the traces that pass its filters."""
    totals = _added_up([trace], lambda span: (span.start // 10**9, tuple(labels(span).items())))
    return [
        {"second": second, "labels": dict(named), **{name: n for name, n in asdict(spend).items() if n}}
        for (second, named), spend in totals.items()
    ]


def _added_up(traces: Iterable[Trace], group: Callable[[SpanView], _Group]) -> dict[_Group, Spend]:
    """Twins and roll-ups add nothing."""
    spends = defaultdict(list)
    for trace in traces:
        for span in trace.spans:
            if span.spend:
                spends[group(span)].append(span.spend)
    return {name: total(each) for name, each in spends.items()}
