"""Spend added up by model, service or a configured dimension, and over time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict
from datetime import datetime
from typing import Final, TypeVar

from spanform.jsontext import JsonObject
from spanform.ledger.spend import Spend, total
from spanform.view.spans import SpanView
from spanform.view.traces import Trace

_PERIODS: Final = ("%Y-%m-%d %H:%M", "%Y-%m-%d %H:00", "%Y-%m-%d", "%Y-%m", "%Y")
_MOST_PERIODS: Final = 31

_Group = TypeVar("_Group", bound=Hashable)


def labels(span: SpanView) -> dict[str, str]:
    """What totals can be split by. Unknown is the empty string."""
    return {"model": span.model, "service": span.service}


def dimensions_of(traces: Iterable[Trace]) -> list[str]:
    return list({name: None for trace in traces for span in trace.spans if span.spend for name in labels(span)})


def spend_by(traces: Iterable[Trace], dimension: str) -> dict[str, Spend]:
    """Dearest first."""
    totals = _added_up(traces, lambda span: labels(span).get(dimension, ""))
    return dict(sorted(totals.items(), key=lambda entry: (-entry[1].cost, -entry[1].tokens)))


def spend_over_time(traces: Iterable[Trace]) -> dict[str, Spend]:
    """By the shortest period of local time that gives few enough rows, oldest first."""
    by_second = sorted(_added_up(traces, lambda span: span.start // 10**9).items())
    for period in _PERIODS:
        periods = defaultdict(list)
        for second, spend in by_second:
            periods[datetime.fromtimestamp(second).strftime(period)].append(spend)
        if len(periods) <= _MOST_PERIODS:
            break
    return {start: total(spends) for start, spends in periods.items()}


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
