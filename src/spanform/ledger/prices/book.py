"""What a call costs: what was billed, else the configured price, else the list price that comes with `genai-prices`."""

import time
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Final, NamedTuple

from spanform.ledger.prices.rates import Rate, Rates, quantities_of
from spanform.model import NO_BILLING, CostSource, Usage

if TYPE_CHECKING:
    from spanform.ledger.prices.tariff import Tariff

DATA_VERSION: Final = version("genai-prices")
# The package does not date its data. This is the latest day on which a version says that it checked a price.
DATA_DATE: Final = {"0.4.1": "2026-12-21"}.get(DATA_VERSION, "unknown")

# Names come from users' spans, so the cache is bounded in their number and in their length.
_CACHED_NAMES: Final = 2048
_NAME_LENGTH: Final = 256
_DIGITS: Final = 12  # of a dollar. Beyond them lies only the noise of floats


@dataclass(frozen=True, slots=True)
class Price:
    """A configured price, in US dollars per million tokens. A cache price that is not given is the input price."""

    model: str  # a glob over the model that answered or was asked for, in any letter case
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    provider: str | None = None  # a glob over `gen_ai.provider.name` or the seller at the address; None matches any

    @property
    def label(self) -> str:
        return f"{self.model} from {self.provider}" if self.provider else self.model

    def matches(self, providers: list[str], models: list[str]) -> bool:
        return any(fnmatchcase(model, self.model.lower()) for model in models) and any(
            fnmatchcase(provider, (self.provider or "*").lower()) for provider in providers
        )

    def rates(self) -> Rates:
        asked = frozenset({("direction", "input")})
        per_million = [
            ("input_tokens", asked, self.input),
            ("output_tokens", frozenset({("direction", "output")}), self.output),
            ("cache_read_tokens", asked | {("cache", "read")}, self.cache_read),
            ("cache_write_tokens", asked | {("cache", "write")}, self.cache_write),
        ]
        return Rates([Rate(unit, kind, dollars / 1e6) for unit, kind, dollars in per_million if dollars is not None])


class Cost(NamedTuple):
    dollars: float
    source: CostSource
    rule: str | None = None  # the label of the configured price


class PriceBook:
    """Prices calls. Keep one for as long as its rules hold, since it caches its look-ups."""

    def __init__(self, rules: tuple[Price, ...] = ()) -> None:
        self.rules = rules
        self._rule = lru_cache(_CACHED_NAMES)(self._find_rule)

    def cost(self, usage: Usage, unix_nanos: int) -> float | None:
        """US dollars at the prices of that moment (0 is now), or None for an unknown model. Never raises."""
        cost = self.price(usage, unix_nanos)
        return cost.dollars if cost else None

    def price(self, usage: Usage, unix_nanos: int) -> Cost | None:
        """The same, and where the figure comes from."""
        if usage.billing and usage.billing.cost is not None:
            return Cost(usage.billing.cost, "provider")
        try:
            return self._calculate(usage, unix_nanos or time.time_ns()) if usage.model else None
        except OverflowError:  # a count or a time that no real call has
            return None

    def output_share(self, usage: Usage | None, unix_nanos: int) -> float | None:
        """How much of a call's cost is for its output, from 0 to 1. None for an unknown model."""
        if usage is None:
            return None
        billing = (usage.billing or NO_BILLING)._replace(cost=None)
        units = {unit: figure for unit, figure in billing.units.items() if not unit.startswith("output_")}
        whole = self.cost(replace(usage, billing=billing), unix_nanos)
        asking = replace(usage, output_tokens=0, reasoning_tokens=None, billing=billing._replace(units=units))
        return 1 - (self.cost(asking, unix_nanos) or 0.0) / whole if whole else None

    def _calculate(self, usage: Usage, unix_nanos: int) -> Cost | None:
        billing, quantities = usage.billing or NO_BILLING, quantities_of(usage)
        provider = (usage.provider or "")[:_NAME_LENGTH].lower()
        model, requested = (usage.model or "")[:_NAME_LENGTH], (billing.requested_model or "")[:_NAME_LENGTH]
        rule = self._rule(provider, billing.seller, model, requested) if self.rules and usage.has_tokens else None
        listed = None
        if rule is None or billing.units:
            tariff = _tariff(billing.seller or provider, model, requested, billing.service_tier, billing.speed)
            if tariff is not None:
                # A rule is about tokens, so what else is billed, such as searches, keeps its list price.
                due = {u: n for u, n in billing.units.items() if not u.endswith("_tokens")} if rule else quantities
                listed = tariff.rates(unix_nanos, usage.input_tokens).cost(tariff.billable(due))
        if rule is not None:
            label, rates = rule
            return Cost(round((rates.cost(quantities) or 0.0) + (listed or 0.0), _DIGITS), "configured", label)
        return None if listed is None else Cost(round(listed, _DIGITS), "list")

    def _find_rule(self, provider: str, seller: str | None, model: str, requested: str) -> tuple[str, Rates] | None:
        providers, models = [provider, seller or provider], [model.lower(), (requested or model).lower()]
        return next(((rule.label, rule.rates()) for rule in self.rules if rule.matches(providers, models)), None)


@lru_cache(_CACHED_NAMES)
def _tariff(provider: str, model: str, requested: str, tier: str | None, speed: str | None) -> "Tariff | None":
    # Loaded on first use: a process that prices nothing is spared the data's memory and start-up time.
    from spanform.ledger.prices.list_prices import find_tariff

    return find_tariff(provider, model, requested, tier, speed)
