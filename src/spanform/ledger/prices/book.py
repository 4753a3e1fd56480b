"""What tokens cost: configured prices first, then the list prices that come with `genai-prices`."""

import time
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from importlib.metadata import version
from typing import Final

from spanform.ledger.prices.rates import Rates, Tariff
from spanform.model import Usage

DATA_VERSION: Final = version("genai-prices")
# The package does not date its data. This is the day of the newest model release that a version describes.
DATA_DATE: Final = {"0.4.0": "2026-12-11"}.get(DATA_VERSION, "unknown")

# Names come from users' spans, so the cache is bounded in their number and in their length.
_CACHED_NAMES: Final = 2048
_NAME_LENGTH: Final = 256


@dataclass(frozen=True, slots=True)
class Price:
    """A configured price, in US dollars per million tokens. A cache price that is not given is the input price."""

    model: str  # a glob, in any letter case
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    provider: str | None = None  # a glob over `gen_ai.provider.name`; None matches any

    def matches(self, provider: str, model: str) -> bool:
        return fnmatchcase(model, self.model.lower()) and fnmatchcase(provider, (self.provider or "*").lower())


class PriceBook:
    """Prices calls. Keep one for as long as its overrides hold, since it caches its look-ups."""

    def __init__(self, overrides: tuple[Price, ...] = ()) -> None:
        self._overrides = overrides
        self._tariff = lru_cache(_CACHED_NAMES)(self._find_tariff)

    def cost(self, usage: Usage, unix_nanos: int) -> float | None:
        """US dollars at the prices of that moment (0 is now), or None for an unknown model. Never raises."""
        if not usage.model:
            return None
        tariff = self._tariff((usage.provider or "")[:_NAME_LENGTH], usage.model[:_NAME_LENGTH])
        try:
            rates = tariff(unix_nanos or time.time_ns(), usage.input_tokens) if tariff else None
            return rates.cost(usage) if rates else None
        except OverflowError:  # a count or a time that no real call has
            return None

    def _find_tariff(self, provider: str, model: str) -> Tariff | None:
        provider, model = provider.lower(), model.lower()
        for price in self._overrides:
            if price.matches(provider, model):
                rates = Rates.of(price.input, price.output, price.cache_read, price.cache_write)
                return lambda unix_nanos, input_tokens: rates
        # Loaded on first use: a process that prices nothing is spared the data's memory and start-up time.
        from spanform.ledger.prices.list_prices import find_tariff

        return find_tariff(provider, model)
