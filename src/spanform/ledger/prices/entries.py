"""Giving the ledger's entries their cost."""

from spanform.ledger.entries import Entry
from spanform.ledger.prices.book import PriceBook


def add_prices(entries: list[Entry], prices: PriceBook) -> None:
    """An entry comes with the cost that its span states, if any."""
    for entry in entries:
        if entry.verdict != "counted":
            continue
        usage = entry.usage
        source = entry.cost_source = None if entry.cost is None else entry.call.signs.cost_source
        if usage is None or source == "provider" or entry.lacks_usage:
            continue
        if source == "emitter" and (usage.billing is None or usage.billing.cost is None):
            continue
        cost = prices.price(usage, entry.call.start)
        # What an earlier pass calculated is what the backend has, so only a configured price replaces it.
        if cost is not None and (source is None or cost.source != "list"):
            entry.cost, entry.cost_source, entry.price_rule = cost
