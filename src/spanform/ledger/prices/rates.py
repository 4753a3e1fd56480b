"""The arithmetic of a price."""

from collections.abc import Callable
from typing import NamedTuple, Self

from spanform.model import Usage


class Rates(NamedTuple):
    """US dollars per million tokens, or per million requests."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    reasoning: float
    request: float = 0.0

    @classmethod
    def of(
        cls,
        input: float | None,
        output: float | None,
        cache_read: float | None = None,
        cache_write: float | None = None,
        reasoning: float | None = None,
    ) -> Self:
        """Tokens that have no rate of their own cost what the total that holds them does."""
        input, output = input or 0.0, output or 0.0
        return cls(
            input,
            output,
            input if cache_read is None else cache_read,
            input if cache_write is None else cache_write,
            output if reasoning is None else reasoning,
        )

    def cost(self, usage: Usage) -> float:
        """Parts that exceed their total are charged as reported, and the rest of that total as nothing."""
        read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
        reasoning = usage.reasoning_tokens or 0
        return (
            self.input * max(usage.input_tokens - read - written, 0)
            + self.cache_read * read
            + self.cache_write * written
            + self.output * max(usage.output_tokens - reasoning, 0)
            + self.reasoning * reasoning
            + self.request
        ) / 1e6


# The rates for a call, given its time in Unix nanoseconds and its input tokens.
Tariff = Callable[[int, int], Rates | None]
