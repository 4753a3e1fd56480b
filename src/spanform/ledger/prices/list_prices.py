"""The data bundled with `genai-prices`, as float rates.

Its `calc_price` takes longer than all the rest of a span and remembers every name that it is asked about, so only its
matching and its date rules are used here.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Final

from genai_prices.data import providers
from genai_prices.data_snapshot import find_provider_by_id
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices

from spanform.ledger.prices.rates import Rates, Tariff

_EPOCH: Final = datetime.fromtimestamp(0, UTC)
# The conventions' provider names that the package does not recognise, or takes for another provider.
_PROVIDER_IDS: Final = {
    "azure.ai.openai": "azure",
    "azure.ai.inference": "azure",
    "az.ai.openai": "azure",
    "az.ai.inference": "azure",
    "azure_openai": "azure",
    "gcp.gen_ai": "google",
    "x_ai": "x-ai",
    "fireworks_ai": "fireworks",
}
# These names stand for an API that others speak too, or for a cloud that resells at about the maker's price. Any other
# provider that the data knows has prices of its own, and a model that is missing from them stays unpriced.
_SERVE_OTHERS: Final = frozenset({"openai", "anthropic", "aws", "azure", "google"})
# A model on one's own hardware does not cost what its maker charges.
_SELF_HOSTED: Final = frozenset({"ollama", "ollama_chat", "vllm", "hosted_vllm", "lm_studio", "lmstudio", "llama.cpp"})
_OLLAMA_TAG: Final = re.compile(r":(latest|[\d.x]+[bm])\b")  # `deepseek-r1:7b`, behind an OpenAI client
_TOKEN_PRICES: Final = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "output_reasoning_mtok")

_Tiers = list[tuple[int, Rates]]  # the rates above each number of input tokens, the highest first


@lru_cache(2048)
def find_tariff(provider: str, model: str) -> Tariff | None:
    """Both names are in lower case, and the provider may be empty."""
    for seller, name in _sellers(provider, model):
        if found := seller.find_model(name, all_providers=providers):
            return _tariff(found)
    return None


def _sellers(provider: str, model: str) -> Iterator[tuple[Provider, str]]:
    """Whose price list may hold the model, and under which name, the best evidence first."""
    prefix, _, rest = model.partition("/")
    if provider in _SELF_HOSTED or (rest and prefix in _SELF_HOSTED):
        return
    bare = model.rpartition("/")[2]  # `models/gemini-…`, a gateway's `vendor/model`, the end of an ARN
    if named := _provider(provider):
        yield named, model
        if bare != model:
            yield named, bare
        if named.id not in _SERVE_OTHERS:
            return
    if _OLLAMA_TAG.search(model):
        return
    if rest and (routed := _provider(prefix)):
        yield routed, rest
    for name in dict.fromkeys((model, bare)):
        yield from ((maker, name) for maker in providers if maker.model_match and maker.model_match.is_match(name))
    if "." in bare and (bedrock := _provider("aws")):  # `us.anthropic.claude-…`
        yield bedrock, bare
    if bare.startswith("text-embedding-") and (openai := _provider("openai")):
        yield openai, bare


@lru_cache(256)
def _provider(name: str) -> Provider | None:
    return find_provider_by_id(providers, _PROVIDER_IDS.get(name, name))


def _tariff(model: ModelInfo) -> Tariff:
    periods = [model.prices] if isinstance(model.prices, ModelPrice) else [period.prices for period in model.prices]
    tiers = {id(prices): _tiers(prices) for prices in periods}

    def rates_for(unix_nanos: int, input_tokens: int) -> Rates | None:
        prices = model.get_prices(_EPOCH + timedelta(0, unix_nanos // 10**9)) if len(periods) > 1 else periods[0]
        for start, rates in tiers[id(prices)]:
            if input_tokens > start:
                return rates
        return None

    return rates_for


def _tiers(prices: ModelPrice) -> _Tiers:
    listed = {key: price for key, price in vars(prices).items() if price is not None}
    used = [listed.get(key) for key in (*_TOKEN_PRICES, "requests_kcount")]
    if listed and all(price is None for price in used):
        return []  # sold by the second or the page: unknown, not free
    starts = {-1} | {tier.start for price in used if isinstance(price, TieredPrices) for tier in price.tiers}
    tiers = []
    for start in sorted(starts, reverse=True):
        *per_million, per_thousand_requests = (_above(start, price) for price in used)
        tiers.append((start, Rates.of(*per_million)._replace(request=1000 * (per_thousand_requests or 0))))
    return tiers


def _above(input_tokens: int, price: Decimal | TieredPrices | None) -> float | None:
    if isinstance(price, TieredPrices):
        price = next((tier.price for tier in reversed(price.tiers) if tier.start <= input_tokens), price.base)
    return None if price is None else float(price)
