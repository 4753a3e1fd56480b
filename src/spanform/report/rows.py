"""Calls grouped and added up."""

import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from operator import attrgetter
from typing import Final

from spanform.calls.model_call import ModelCall
from spanform.ledger.spend import Spend
from spanform.report.period import Period

PERCENTILES: Final = (50, 95, 99)

_FIELDS: Final = {
    **{name: name for name in ("model", "request_model", "provider", "service", "operation", "user", "session")},
    "trace": "trace_id",
}
_DATE_LENGTHS: Final = {"day": len("2026-03-31"), "month": len("2026-03")}

Group = tuple[str | None, ...]  # a value for each name of `--by`


@dataclass(slots=True)
class Figures:
    spend: Spend = field(default_factory=Spend)
    cost: float | None = None  # until a call has a price
    latencies: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, call: ModelCall) -> None:
        self.spend.add(call.spend)
        if call.cost_usd is not None:
            self.cost = self.spend.cost
        if call.latency_ms is not None and call.spend.calls:
            self.latencies.append(call.latency_ms)

    @property
    def is_lower_bound(self) -> bool:
        return bool(self.spend.unpriced or self.spend.without_usage)

    def percentiles(self) -> list[float | None]:
        """By nearest rank, so each is the latency of a real call."""
        ordered = sorted(self.latencies)
        return [ordered[math.ceil(len(ordered) * rank / 100) - 1] if ordered else None for rank in PERCENTILES]


@dataclass(slots=True)
class Report:
    by: Sequence[str]
    rows: list[tuple[Group, Figures]]  # the most costly first
    total: Figures

    def names_without_values(self) -> list[str]:
        """They are probably mistyped."""
        return [name for i, name in enumerate(self.by) if self.rows and not any(group[i] for group, _ in self.rows)]


def parse_by(options: Sequence[str]) -> list[str]:
    """The names, each once. A built-in one may be in any letter case."""
    names = (name.strip() for option in options for name in option.split(","))
    spelt = (name if attribute_names([name.lower()]) else name.lower() for name in names if name)
    return list(dict.fromkeys(spelt)) or ["model"]


def attribute_names(by: Sequence[str]) -> list[str]:
    return [name for name in by if name not in _FIELDS and name not in _DATE_LENGTHS]


def add_up(calls: Iterable[ModelCall], by: Sequence[str], period: Period) -> Report:
    readers = [_reader(name, period.zone) for name in by]
    groups: dict[Group, Figures] = {}
    total = Figures()
    for call in calls:
        if call.start_time in period:
            group = tuple([read(call) or None for read in readers])
            if group not in groups:
                groups[group] = Figures()
            groups[group].add(call)
            total.add(call)
    return Report(by, sorted(groups.items(), key=_rank), total)


def _reader(name: str, zone: tzinfo) -> Callable[[ModelCall], str | None]:
    if name in _FIELDS:
        return attrgetter(_FIELDS[name])
    if length := _DATE_LENGTHS.get(name):
        return lambda call: call.start_time.astimezone(zone).date().isoformat()[:length]
    return lambda call: call.dimensions.get(name)


def _rank(row: tuple[Group, Figures]) -> tuple[float, int, list[str]]:
    group, figures = row
    return -round(figures.spend.cost, 10), -figures.spend.calls, [value or "" for value in group]
