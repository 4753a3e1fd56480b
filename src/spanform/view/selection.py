"""Which traces `spanform view` shows, and in what order. The page does the same in assets/finder.js."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from spanform.view.traces import Trace
from spanform.view.words import matches

Order = Literal["time", "cost", "duration", "session"]


@dataclass(frozen=True, slots=True)
class TraceFilter:
    """A trace must pass all that are set. Names are compared whole, in any letter case."""

    errors: bool = False
    model: str = ""
    service: str = ""
    session: str = ""
    search: str = ""

    def passes(self, trace: Trace) -> bool:
        return (
            (not self.errors or bool(trace.errors))
            and (not self.model or _is_among(self.model, trace.models))
            and (not self.service or _is_among(self.service, trace.services))
            and (not self.session or _is_among(self.session, [trace.session]))
            and (not self.search or matches(self.search, trace.search_text))
        )


def in_order(traces: Iterable[Trace], order: Order) -> list[Trace]:
    oldest_first = sorted(traces, key=lambda trace: trace.start)
    match order:
        case "time":
            return oldest_first
        case "cost":
            return sorted(oldest_first, key=lambda trace: (-trace.spend.cost, -trace.spend.tokens))
        case "duration":
            return sorted(oldest_first, key=lambda trace: -trace.duration)
        case "session":
            sessions: dict[str | Trace, list[Trace]] = {}
            for trace in oldest_first:
                sessions.setdefault(trace.session or trace, []).append(trace)
            return [trace for together in sessions.values() for trace in together]


def _is_among(wanted: str, names: Iterable[str]) -> bool:
    return wanted.casefold() in map(str.casefold, names)
