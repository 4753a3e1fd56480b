"""Tokens and cost, of one span and added up."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from spanform.jsontext import JsonObject


@dataclass(frozen=True, slots=True)
class Spend:
    calls: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    cost: float = 0.0
    unpriced: int = 0  # calls whose cost is unknown

    @property
    def tokens(self) -> int:
        return self.input + self.output

    @property
    def priced(self) -> bool:
        return self.unpriced < self.calls


def total(spends: Iterable[Spend]) -> Spend:
    return Spend(*map(sum, zip(*map(astuple, spends), strict=True)))


def read_spend(attributes: JsonObject, prefix: str) -> Spend | None:
    """The counts and cost under the prefix, if there are any."""

    def tokens(name: str) -> int:
        value = attributes.get(prefix + name)
        return value if type(value) is int else 0

    cost = attributes.get(f"{prefix}cost")
    priced = isinstance(cost, int | float)
    spend = Spend(
        calls=1,
        input=tokens("input_tokens"),
        output=tokens("output_tokens"),
        cache_read=tokens("cache_read.input_tokens"),
        cache_write=tokens("cache_creation.input_tokens") or tokens("cache_write.input_tokens"),
        reasoning=tokens("reasoning.output_tokens"),
        cost=cost if isinstance(cost, int | float) else 0.0,
        unpriced=not priced,
    )
    return spend if spend.tokens or spend.cost else None
