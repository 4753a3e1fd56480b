"""One model's list prices, as float rates.

The package's `calc_price` takes longer than all the rest of a span, so it is asked only for the rates that apply.
"""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Final

from genai_prices.data_units import unit_data
from genai_prices.types import ModelInfo, ModelPrice, Provider, StartDateConstraint, TieredPrices

from spanform.ledger.prices.rates import Rate, Rates

_EPOCH: Final = datetime.fromtimestamp(0, UTC)
_UNITS: Final = {unit.get("price_key", name): (name, unit) for name, unit in unit_data.items()}
_GROQ_LEAST_SECONDS: Final = 10

_Tiers = list[tuple[int, Rates]]  # the rates above each number of input tokens, the highest first


class Tariff:
    def __init__(self, seller: Provider, model: ModelInfo, service_tier: str | None, speed: str | None) -> None:
        self._model = model
        self._context: dict[str, str] = {}
        if any(model is own for own in seller.models):  # a reseller does not offer the maker's tiers
            if service_tier:
                self._context["processing" if service_tier == "batch" else "service_tier"] = service_tier
            if speed:
                self._context["speed"] = speed
        periods = [] if isinstance(model.prices, ModelPrice) else model.prices
        variants = [each for each in model.price_variants or () if each.when.items() <= self._context.items()]
        self._constraints = [period.constraint for period in periods if period.constraint]
        self._constraints += [variant.constraint for variant in variants if variant.constraint]
        self._variants = [variant.constraint for variant in variants]
        self._tiers: dict[tuple[bool, ...], _Tiers] = {}  # by which of the constraints hold
        self._has_least_seconds = seller.id == "groq" and model.id.startswith("whisper")
        self._searches_once = seller.id == "google" and model.id.startswith(("gemini-1", "gemini-2"))

    def rates(self, unix_nanos: int, input_tokens: int) -> Rates:
        at, holding = _EPOCH, tuple[bool, ...]()
        if self._constraints:
            at += timedelta(0, unix_nanos // 10**9)
            holding = tuple([constraint.active(at) for constraint in self._constraints])
        tiers = self._tiers.get(holding)
        if tiers is None:
            tiers = self._tiers[holding] = _tiers(self._prices(at))
        for start, rates in tiers:
            if input_tokens > start:
                return rates
        return tiers[-1][1]

    def _prices(self, at: datetime) -> ModelPrice:
        """The data dates a tier from the day on which it was first looked up. A call that used it shows it is older."""
        model = self._model
        days = [each.start_date for each in self._variants if isinstance(each, StartDateConstraint)]
        if days and len(days) == len(self._variants) and at.date() < min(days):
            first_known = datetime.combine(min(days), at.timetz())
            if model.get_prices(first_known) == model.get_prices(at):
                at = first_known
        return model.get_prices(at, self._context)

    def billable(self, quantities: dict[str, float]) -> dict[str, float]:
        """Groq rounds a short recording up, and Gemini before version 3 bills a grounded prompt, not its searches."""
        if self._has_least_seconds and "audio_seconds" in quantities:
            seconds = max(quantities["audio_seconds"], _GROQ_LEAST_SECONDS)
            return quantities | {"audio_seconds": seconds, "input_audio_seconds": seconds}
        if self._searches_once and "web_searches" in quantities:
            return quantities | {"web_searches": 1}
        return quantities


def _tiers(prices: ModelPrice) -> _Tiers:
    listed = {key: price for key, price in vars(prices).items() if price is not None and key in _UNITS}
    starts = {-1} | {tier.start for price in listed.values() if isinstance(price, TieredPrices) for tier in price.tiers}
    return [
        (start, Rates([_rate(key, price, start) for key, price in listed.items()]))
        for start in sorted(starts, reverse=True)
    ]


def _rate(price_key: str, price: Decimal | TieredPrices, above: int) -> Rate:
    if isinstance(price, TieredPrices):
        price = next((tier.price for tier in reversed(price.tiers) if tier.start <= above), price.base)
    name, unit = _UNITS[price_key]
    return Rate(name, frozenset(unit["dimensions"].items()), float(price / unit["per"]))
