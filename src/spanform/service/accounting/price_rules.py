"""How many calls each configured price has priced."""

from collections.abc import Iterable

from prometheus_client.core import CounterMetricFamily, Metric

from spanform.ledger.prices.book import Price


class RuleCounts:
    """A rule that never matches stands at 0."""

    def __init__(self) -> None:
        self._calls: dict[str, int] = {}

    def configure(self, rules: Iterable[Price]) -> None:
        self._calls = {rule.label: self._calls.get(rule.label, 0) for rule in rules}

    def count(self, label: str) -> None:
        if label in self._calls:  # or a reload has removed it since
            self._calls[label] += 1

    def metric(self) -> Metric:
        family = CounterMetricFamily(
            "spanform_price_rule_calls", "Calls that a configured price priced.", labels=["rule"]
        )
        for label, calls in self._calls.items():
            family.add_metric([label], calls)
        return family
