"""What one request held, in the few numbers that the metrics and the log join need."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from spanform.ledger.entries import Entry
from spanform.reading.logs import SpanOrigin


class CallKey(NamedTuple):
    """Values from users' spans, unbounded in number and length. Unknown is the empty string."""

    service: str
    provider: str
    model: str
    operation: str


@dataclass(slots=True)
class CallTotals:
    """The GenAI spans of one key. Twins are left out, and roll-ups add no tokens or cost."""

    durations: list[float] = field(default_factory=list)  # seconds, one for each span
    errors: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0  # calls with tokens whose model has no price
    tool_calls: int = 0  # asked for by the model
    finish_reasons: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Tally:
    passed_through: int = 0
    failed: Counter[str] = field(default_factory=Counter)  # by reason: `error` or `limit`
    causes: Counter[str] = field(default_factory=Counter)  # of the failures: each exception's type and place
    normalized: Counter[str] = field(default_factory=Counter)  # by `spanform.source`
    warnings: Counter[str] = field(default_factory=Counter)  # by code
    calls: dict[CallKey, CallTotals] = field(default_factory=dict)
    joined: list[SpanOrigin] = field(default_factory=list)  # spans that were given log records
    lacking: list[SpanOrigin] = field(default_factory=list)  # model calls whose input or answer is missing


def count_call(tally: Tally, entry: Entry) -> None:
    call, facts, usage = entry.call, entry.call.facts, entry.usage
    if facts.operation is None or entry.verdict in ("duplicate", "discounted"):
        return
    key = CallKey(call.service, _label(facts.provider), _label(facts.model), _label(facts.operation))
    totals = tally.calls.get(key)
    if totals is None:
        totals = tally.calls[key] = CallTotals()
    totals.durations.append(max(call.end - call.start, 0) / 1e9)
    totals.errors += call.failed
    if entry.verdict == "rollup":
        return
    totals.tool_calls += call.tool_calls
    totals.finish_reasons += call.finish_reasons
    totals.cost += entry.cost or 0.0
    if usage is not None:
        totals.input_tokens += usage.input_tokens
        totals.output_tokens += usage.output_tokens
        totals.cache_read_tokens += usage.cache_read_tokens or 0
        totals.cache_write_tokens += usage.cache_write_tokens or 0
        totals.reasoning_tokens += usage.reasoning_tokens or 0
        totals.unpriced += entry.cost is None


def _label(name: str | None) -> str:
    """JSON text may hold half of a surrogate pair, which no metrics page could be encoded with."""
    return name.encode(errors="backslashreplace").decode() if name and not name.isascii() else name or ""
