"""The table of `spanform usage --summary`."""

from collections.abc import Iterable
from datetime import datetime

from spanform.cli._settings import report_unused_rules
from spanform.jsontext import JsonObject
from spanform.ledger.prices.book import PriceBook
from spanform.model import Usage
from spanform.report.columns import aligned

_COUNTS = {
    "Input": "input_tokens",
    "Cache read": "cache_read_tokens",
    "Cache write": "cache_write_tokens",
    "Output": "output_tokens",
    "Reasoning": "reasoning_tokens",
}

_Call = tuple[Usage, float | None]  # with its cost


def print_summary(records: Iterable[tuple[Usage, JsonObject]], prices: PriceBook) -> None:
    """Tokens and cost by model. Each call is priced alone, because tiers and dates apply to a call."""
    by_model: dict[tuple[str, str], list[_Call]] = {}
    used_rules: set[str | None] = set()
    for usage, response in records:
        cost = prices.price(usage, _created(response))
        used_rules.add(cost.rule if cost else None)
        call = (usage, cost.dollars if cost else None)
        by_model.setdefault((usage.provider or "", usage.model or ""), []).append(call)
    report_unused_rules(prices.rules, used_rules)
    every = [call for calls in by_model.values() for call in calls]

    rows = [["Provider", "Model", "Calls", *_COUNTS, "Cost (USD)"]]
    rows += [[provider, _printable(model), *_figures(calls)] for (provider, model), calls in sorted(by_model.items())]
    rows.append(["Total", "", *_figures(every)])
    print(*aligned(lambda: rows, text_columns=2), sep="\n")
    if unpriced := sum(cost is None for _, cost in every):
        print(f"The total cost leaves out {unpriced:,} of {len(every):,} calls, whose model has no known price.")


def _figures(calls: list[_Call]) -> list[str]:
    tokens = [sum(getattr(usage, name) or 0 for usage, _ in calls) for name in _COUNTS.values()]
    costs = [cost for _, cost in calls if cost is not None]
    return [
        *(f"{count:,}" for count in (len(calls), *tokens)),
        f"{sum(costs):,.6f}" if costs or not calls else "unknown",
    ]


def _created(response: JsonObject) -> int:
    """When the response was made, in Unix nanoseconds, or 0 if it does not say."""
    made = response.get("created") or response.get("created_at") or response.get("createTime") or 0
    try:
        return int(datetime.fromisoformat(made).timestamp() if isinstance(made, str) else made) * 10**9
    except (TypeError, ValueError, OverflowError):
        return 0


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
