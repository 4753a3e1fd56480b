import gc
import subprocess
import sys
import tracemalloc
from datetime import UTC, date, datetime, time, timedelta

import genai_prices
import pytest
from genai_prices.data import providers
from genai_prices.data_units import unit_data
from genai_prices.types import ModelPrice, StartDateConstraint, TieredPrices

from spanform.ledger.prices.book import DATA_DATE, Price, PriceBook
from spanform.model import Billing, Usage

NOW = datetime(2026, 10, 1, 12, tzinfo=UTC)
BOOK = PriceBook()


def ours(provider, model, counts=(1000, 100, 0, 0, 0), at=NOW, book=BOOK):
    return book.cost(Usage(*counts, provider=provider, model=model), int(at.timestamp()) * 10**9)


def theirs(provider, model, counts=(1000, 100, 0, 0, 0), at=NOW):
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "output_reasoning_tokens")
    usage = genai_prices.Usage(**dict(zip(names, counts, strict=True)))
    return genai_prices.calc_price(usage, model, provider_id=provider, genai_request_timestamp=at)


def spelled_out(clause):
    """The names in a model's matching rule."""
    [rule] = vars(clause).values()
    return [rule] if isinstance(rule, str) else [name for inner in rule for name in spelled_out(inner)]


def moments(model):
    """Both sides of every instant at which the model's price changes."""
    yield NOW
    for period in [] if isinstance(model.prices, ModelPrice) else model.prices:
        if isinstance(period.constraint, StartDateConstraint):
            edges = [datetime.combine(period.constraint.start_date, time(), UTC)]
        else:
            times = (period.constraint.start_time, period.constraint.end_time) if period.constraint else ()
            edges = [datetime.combine(day, edge) for edge in times for day in (date(2025, 3, 1), NOW.date())]
        yield from (edge - timedelta(seconds=early) for edge in edges for early in (0, 1))


def splits(prices):
    """Cache splits, and both sides of every tier."""
    yield from [(1000, 100, 0, 0, 0), (1000, 100, 600, 300, 40)]
    tiered = [price for price in vars(prices).values() if isinstance(price, TieredPrices)]
    for start in {tier.start for price in tiered for tier in price.tiers}:
        yield from ((start + over, 100, start // 2, start // 4, 40) for over in (0, 1))


@pytest.mark.parametrize("provider", providers, ids=lambda provider: provider.id)
def test_every_listed_model_costs_what_genai_prices_says(provider):
    names = {name for model in provider.models for name in (model.id, *spelled_out(model.match)[:1])}
    reachable = {name: model for name in names if (model := provider.find_model(name))}
    if provider.id == "openai":  # others serve these
        reachable = {name: model for name, model in reachable.items() if "gpt-oss" not in name}
    assert reachable
    for name, model in reachable.items():
        for at in moments(model):
            for counts in splits(model.get_prices(at)):
                expected, cost = theirs(provider.id, name, counts, at), ours(provider.id, name, counts, at)
                if cost is None:  # not sold by the token, which that package reports as free
                    assert (expected.total_price, expected.model_price.input_mtok) == (0, None)
                else:
                    assert cost == pytest.approx(float(expected.total_price), rel=1e-9), (name, at, counts)


def in_every_unit(prices):
    """Quantities in which each whole is larger than all its parts together."""
    priced = {name: unit for name, unit in unit_data.items() if vars(prices).get(unit.get("price_key")) is not None}
    sizes = {name: 10 ** (5 - len(unit["dimensions"])) * 3 for name, unit in priced.items() if name != "requests"}
    return sizes | {"web_searches": 1} if "web_searches" in sizes else sizes


@pytest.mark.parametrize("provider", providers, ids=lambda provider: provider.id)
def test_every_unit_and_tier_costs_what_genai_prices_says(provider):
    at = datetime(2027, 6, 1, 12, tzinfo=UTC)
    for model in filter(None, {model.id: provider.find_model(model.id) for model in provider.models}.values()):
        if provider.id == "openai" and "gpt-oss" in model.id:
            continue
        units = in_every_unit(model.get_prices(at))
        for context in [{}, *(variant.when for variant in model.price_variants or ())]:
            tier, speed = context.get("service_tier") or context.get("processing"), context.get("speed")
            if not units or (context and not (tier or speed)) or provider.find_model(model.id) is not model:
                continue
            expected = model.calc_price(
                genai_prices.Usage(**units), provider, genai_request_timestamp=at, price_context=context
            )
            usage = Usage(units.get("input_tokens", 0), 0, provider=provider.id, model=model.id)
            usage.billing = Billing(units, tier, speed)
            assert BOOK.cost(usage, int(at.timestamp()) * 10**9) == pytest.approx(float(expected.total_price)), model.id


@pytest.mark.parametrize(
    ("provider", "model", "their_provider", "their_model"),
    [
        ("aws.bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", None),
        ("anthropic", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", None),
        (None, "amazon.nova-pro-v1:0", "aws", None),
        ("gcp.gemini", "models/gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("gcp.vertex_ai", "claude-sonnet-4-5@20250929", "google", None),
        ("gcp.gen_ai", "gemma-3", "google", None),
        ("azure.ai.openai", "phi-4", "azure", None),
        ("azure.ai.inference", "gpt-4o", "azure", None),
        ("mistral_ai", "mistral-large-latest", "mistral", None),
        ("x_ai", "grok-4", "x-ai", None),
        ("OpenAI", "GPT-4o", "openai", None),
        ("openai", "deepseek-chat", "deepseek", None),
        ("openai", "mistral-small-latest", "mistral", None),
        ("groq", "openai/gpt-oss-20b", "groq", None),
        ("moonshotai", "kimi-k2", "moonshotai", None),
        ("openai", "anthropic/claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("our-gateway", "gpt-4o", "openai", None),
        (None, "text-embedding-3-small", "openai", None),
        (None, "ft:gpt-4o-mini-2024-07-18:acme::9xk2", "openai", None),
        ("groq", "deepseek-r1-distill-llama-70b", "groq", None),
        ("litellm", "groq/llama-3.3-70b-versatile", "groq", "llama-3.3-70b-versatile"),
        ("openai", "accounts/fireworks/models/deepseek-v3p2", "fireworks", None),
    ],
)
def test_names_as_spans_have_them(provider, model, their_provider, their_model):
    assert ours(provider, model) == pytest.approx(float(theirs(their_provider, their_model or model).total_price))


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openai", "our-own-model"),
        ("openai", None),
        ("ollama", "deepseek-chat"),
        ("litellm", "ollama/deepseek-chat"),
        ("openai", "deepseek-r1:7b"),
        ("groq", "gpt-4o"),
        ("openai", "whisper-1"),
        ("openai", "deepseek-r1-distill-qwen-7b"),
        ("deepseek", "deepseek-r1-distill-qwen-7b"),
        ("openai", "deepseek-ai/DeepSeek-R1"),
        ("openai", "mistralai/Mistral-7B-Instruct-v0.3"),
        ("openai", "openai/gpt-oss-120b"),
        *[(client, "gpt-oss-20b") for client in ("openai", "anthropic", "our-gateway", None)],
        *[("openai", model) for model in ("gemma-3-27b-it", "mistral-7b", "mistral-nemo", "deepseek-r1", "kimi-k2")],
        ("openai", "deepseek-r1-0528-gguf"),
        ("azure.ai.openai", "gpt-4.1-2025-04-14.ft-5fd1918ee65d4cd38a5dcf6835066ed7"),
        ("mistral_ai", "ft:mistral-small-latest:587a6b29:20260514:7e773925"),
    ],
)
def test_no_cost_is_made_up(provider, model):
    assert ours(provider, model) is None


def test_the_first_configured_price_that_matches_wins():
    book = PriceBook((Price("GPT-4o*", 1, 10, cache_read=0, provider="azure.*"), Price("gpt-4o", 2, 20, cache_write=4)))
    counts = (1_000_000, 100_000, 500_000, 250_000, 50_000)
    assert ours("azure.ai.openai", "gpt-4o", counts, book=book) == pytest.approx(0.25 + 0 + 0.25 + 1)
    assert ours(None, "gpt-4o", counts, book=book) == pytest.approx(0.5 + 1 + 1 + 2)
    assert ours("openai", "gpt-4o-mini", book=book) == ours("openai", "gpt-4o-mini")


def test_impossible_counts_do_not_raise():
    assert ours("openai", "gpt-4o", (10, 5, 800, 0, 50)) == ours("openai", "gpt-4o", (800, 50, 800, 0, 50))
    assert ours("openai", "gpt-4o", (10**400, 0)) is None


def test_long_and_unknown_names_leave_memory_bounded():
    def price(numbers):
        for number in numbers:
            ours("ollama", f"{number}-{'x' * 10_000}")
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        full, later = price(range(5_000)), price(range(5_000, 20_000))
    finally:
        tracemalloc.stop()
    assert full < 4 * 2**20
    assert later < full * 1.2


def test_the_pinned_data_has_a_date():
    assert date.fromisoformat(DATA_DATE) > date(2026, 1, 1)


def test_the_data_is_loaded_only_when_needed():
    code = "import sys, spanform.ledger.prices.book as p; p.PriceBook(); sys.exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
