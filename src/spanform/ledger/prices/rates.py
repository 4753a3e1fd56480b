"""The arithmetic of a price, for any of the units that `genai-prices` defines."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from spanform.model import Usage

# Which units are parts of which follows from their dimensions: cached input has all that input has, and one more.
Dimensions = frozenset[tuple[str, str]]

_CACHED_MEDIA: Final = {f"input_{media}_tokens": f"cache_{media}_read_tokens" for media in ("audio", "image", "video")}


class Rate(NamedTuple):
    unit: str
    dimensions: Dimensions
    dollars: float  # for one


class Rates:
    """Each token, second or search is charged once, at the rate of the most specific unit that holds it."""

    def __init__(self, rates: list[Rate]) -> None:
        self.rates = sorted(rates, key=lambda rate: -len(rate.dimensions))
        self._steps = [
            (rate.unit, rate.dollars, [n for n, part in enumerate(self.rates) if part.dimensions > rate.dimensions])
            for rate in self.rates
        ]
        self._units = frozenset(rate.unit for rate in rates)

    def cost(self, quantities: Mapping[str, float]) -> float | None:
        """Parts that exceed their total are charged as reported, and the rest of that total as nothing."""
        if self._units and self._units.isdisjoint(quantities):
            return None  # sold in a unit that nobody recorded: unknown, not free
        charged: list[float] = []
        cost = 0.0
        for unit, dollars, parts in self._steps:
            own = quantities.get(unit, 0)
            if own:
                for part in parts:
                    own -= charged[part]
                own = max(own, 0)
                cost += own * dollars
            charged.append(own)
        return cost


def quantities_of(usage: Usage) -> dict[str, float]:
    quantities: dict[str, float] = {"requests": 1}
    if usage.has_tokens:
        read = quantities["cache_read_tokens"] = usage.cache_read_tokens or 0
        written = quantities["cache_write_tokens"] = usage.cache_write_tokens or 0
        reasoning = quantities["output_reasoning_tokens"] = usage.reasoning_tokens or 0
        quantities["input_tokens"] = max(usage.input_tokens, read + written)
        quantities["output_tokens"] = max(usage.output_tokens, reasoning)
    if usage.billing and (units := usage.billing.units):
        quantities |= units
        if "input_audio_seconds" in units:
            quantities.setdefault("audio_seconds", units["input_audio_seconds"])
        for media, cached in _CACHED_MEDIA.items():
            # Where nobody says how much of it was cached: only as much as must have been.
            if (overlap := units.get(media, 0) + (usage.cache_read_tokens or 0) - usage.input_tokens) > 0:
                quantities.setdefault(cached, min(overlap, units.get(media, 0)))
    return quantities
