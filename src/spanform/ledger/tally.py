"""What one request held, in the few numbers that the metrics and the log join need."""

from collections import Counter
from dataclasses import dataclass, field

from spanform.reading.logs import SpanOrigin


@dataclass(slots=True)
class Tally:
    passed_through: int = 0
    failed: Counter[str] = field(default_factory=Counter)  # by reason: `error` or `limit`
    causes: Counter[str] = field(default_factory=Counter)  # of the failures: each exception's type and place
    normalized: Counter[str] = field(default_factory=Counter)  # by `spanform.source`
    warnings: Counter[str] = field(default_factory=Counter)  # by code
    costs: list[tuple[float | None, float]] = field(default_factory=list)  # of each entry, and of its remainder
    price_rules: list[str | None] = field(default_factory=list)  # of each entry, if any are configured
    joined: list[SpanOrigin] = field(default_factory=list)  # spans that were given log records
    lacking: list[SpanOrigin] = field(default_factory=list)  # model calls whose input or answer is missing
