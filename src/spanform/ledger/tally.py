"""What one request held, in the few numbers that the metrics and the log join need."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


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


class SpanOrigin(NamedTuple):
    key: bytes  # the trace id, then the span id
    service: str
    scope: str


@dataclass(slots=True)
class Tally:
    passed_through: int = 0
    failed: Counter[str] = field(default_factory=Counter)  # by reason: `error` or `limit`
    normalized: Counter[str] = field(default_factory=Counter)  # by `spanform.source`
    warnings: Counter[str] = field(default_factory=Counter)  # by code
    calls: dict[CallKey, CallTotals] = field(default_factory=dict)
    joined: list[SpanOrigin] = field(default_factory=list)  # spans that were given log records
    lacking: list[SpanOrigin] = field(default_factory=list)  # model calls whose input or answer is missing
