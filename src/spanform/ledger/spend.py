"""Calls, tokens and cost, of one span and added up."""

from collections.abc import Iterable
from dataclasses import dataclass

from spanform.ledger.entries import CALL, ERROR, Entry


@dataclass(slots=True)
class Spend:
    calls: int = 0
    errors: int = 0
    input: int = 0  # tokens
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    cost: float = 0.0  # US dollars
    unpriced: int = 0  # calls with tokens and no known price
    without_usage: int = 0  # successful model calls whose tokens nobody recorded

    @classmethod
    def of(cls, entry: Entry) -> "Spend":
        """What the span adds to the totals."""
        spend = cls.own(entry) if entry.adds and entry.verdict == "counted" else cls()
        if entry.adds and entry.verdict != "counted":
            spend.input, spend.output, spend.cost = entry.remainder
        spend.calls, spend.errors = int(entry.adds & CALL > 0), int(entry.adds & ERROR > 0)
        return spend

    @classmethod
    def own(cls, entry: Entry) -> "Spend":
        """The span's figures, whether or not they repeat another span's."""
        spend, usage = cls(1, entry.call.failed, cost=entry.cost or 0.0, without_usage=entry.lacks_usage), entry.usage
        if usage is not None:
            spend.input, spend.output = usage.input_tokens, usage.output_tokens
            spend.cache_read, spend.cache_write = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
            spend.reasoning = usage.reasoning_tokens or 0
            spend.unpriced = (
                entry.cost is None and not entry.lacks_usage and (spend.tokens > 0 or not entry.call.failed)
            )
        return spend

    @property
    def tokens(self) -> int:
        return self.input + self.output

    @property
    def priced(self) -> bool:
        return self.unpriced < self.calls

    def add(self, other: "Spend") -> None:
        self.calls += other.calls
        self.errors += other.errors
        self.input += other.input
        self.output += other.output
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write
        self.reasoning += other.reasoning
        self.cost += other.cost
        self.unpriced += other.unpriced
        self.without_usage += other.without_usage


def total(spends: Iterable[Spend]) -> Spend:
    summed = Spend()
    for spend in spends:
        summed.add(spend)
    return summed
